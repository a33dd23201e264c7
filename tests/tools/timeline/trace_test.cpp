#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "emulator/report/trace/trace_writer.h"
#include "tests/tools/timeline/timeline_shell.h"

namespace nnemu::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::int64_t nanoseconds(const Json& microseconds) { return std::llround(microseconds.get<double>() * 1000); }
std::int64_t end_of(const Json& slice) { return nanoseconds(slice["ts"]) + nanoseconds(slice["dur"]); }

class Trace : public TimelineShell {
 protected:
  // Every trace is also held to the rules of the format.
  void trace(const std::string& command = "run s.yaml", const std::string& tail = "") {
    ASSERT_LE(run("nnemu " + command + " --trace t.json --json report.json " + tail), 1) << err;
    events = Json::parse(text_of("t.json"))["traceEvents"].get<std::vector<Json>>();
    for (const Json& event : having(events, "name", "process_name"))
      names[event["pid"]] = event["args"]["name"];
    for (const Json& event : having(events, "name", "thread_name")) {
      ASSERT_FALSE(names.contains(event["tid"]));
      names[event["tid"]] = names.at(event["pid"]) + "/" + event["args"]["name"].get<std::string>();
    }
    expect_slices_to_nest();
    expect_flows_to_join_slices();
  }

  void expect_slices_to_nest() {
    std::vector<Json> slices = having(events, "ph", "X");
    std::ranges::stable_sort(slices, {}, [](const Json& slice) { return nanoseconds(slice["ts"]); });
    std::map<std::string, std::vector<std::int64_t>> open_ends;
    for (const Json& slice : slices) {
      std::vector<std::int64_t>& ends = open_ends[track_of(slice)];
      while (!ends.empty() && ends.back() <= nanoseconds(slice["ts"])) ends.pop_back();
      ASSERT_GE(slice["dur"], 0) << slice;
      ASSERT_TRUE(ends.empty() || end_of(slice) <= ends.back()) << slice;
      ends.push_back(end_of(slice));
    }
  }

  void expect_flows_to_join_slices() {
    std::set<std::pair<int, std::int64_t>> beginnings;
    for (const Json& slice : category("slot")) beginnings.emplace(slice["tid"], nanoseconds(slice["ts"]));
    std::map<int, std::vector<Json>> flows;
    for (const Json& end : category("flow")) {
      ASSERT_TRUE(beginnings.contains({end["tid"], nanoseconds(end["ts"])})) << end;
      flows[end["id"]].push_back(end);
    }
    for (const auto& [id, ends] : flows) {
      ASSERT_EQ(ends.size(), 2);
      ASSERT_TRUE(ends[0]["ph"] == "s" && ends[1]["ph"] == "f" && ends[0]["ts"] <= ends[1]["ts"]) << ends[0];
    }
  }

  std::vector<Json> category(const std::string& name) const { return having(events, "cat", name); }
  std::string track_of(const Json& event) const { return names.at(event["tid"]); }

  // "name track begin" for each.
  std::vector<std::string> outline(const std::vector<Json>& some) const {
    std::vector<std::string> lines;
    for (const Json& event : some) {
      lines.push_back(event["name"].get<std::string>() + ", " + track_of(event) + ", " + event["ts"].dump() +
                      (event.contains("dur") ? "+" + event["dur"].dump() : ""));
    }
    return lines;
  }

  std::vector<Json> events;
  std::map<int, std::string> names;
};

TEST_F(Trace, ShowsAnExecutionWithItsStepsAndTheirSlots) {
  write_scenario("workload: [{name: app}]");
  trace();
  EXPECT_THAT(outline(category("compilation")), ElementsAre("compilation, stream app/executions, 0+10000"));
  EXPECT_THAT(outline(category("execution")), ElementsAre("execution, stream app/executions, 10000+3100"));
  EXPECT_THAT(outline(category("step")),
              ElementsAre("npu: ADD, stream app/executions, 10000+1100",
                          "nnapi-reference: MUL, stream app/executions, 11100+2000"));
  EXPECT_THAT(outline(category("phase")), ElementsAre("dispatch, stream app/executions, 10000+100",
                                                      "compute, stream app/executions, 10100+1000"));
  EXPECT_THAT(outline(category("slot")), ElementsAre("app, device npu/slot 0, 10100+1000",
                                                     "app, device nnapi-reference/slot 0, 11100+2000"));
  EXPECT_THAT(outline(category("flow")),
              ElementsAre("step, device npu/slot 0, 10100", "step, device nnapi-reference/slot 0, 11100"));
  EXPECT_THAT(outline(category("call")), testing::Contains("prepare, device npu/calls, 0+10000"));
}

TEST_F(Trace, KeepsNanoseconds) {
  write_scenario("workload: [{name: app}]");
  trace("run s.yaml --set devices.npu.latency.dispatch=1007ns");
  EXPECT_EQ(category("phase").at(0)["dur"], 1.007);
}

TEST_F(Trace, MarksFaultsIncidentsAndFallbacks) {
  write_scenario("faults: [{name: boom, device: npu, nth: 2, crash: {}}]\nworkload: [{name: app, count: 2}]");
  trace();
  EXPECT_THAT(outline(category("fault")), ElementsAre("boom, device npu/marks, 13100"));
  EXPECT_THAT(outline(category("incident")), ElementsAre("died, device npu/marks, 13100"));
  ASSERT_EQ(category("fallback").size(), 1);
  EXPECT_THAT(category("fallback")[0]["args"]["detail"], HasSubstr("DEAD_OBJECT"));
  EXPECT_EQ(category("execution").at(1)["name"], "execution (fell back)");
}

TEST_F(Trace, ShowsWhatIsStuck) {
  write_scenario("faults: [{device: npu, nth: 2, hang: forever}]\nworkload: [{name: app, count: 5}]");
  trace();
  EXPECT_EQ(category("execution").at(1)["name"], "execution (stuck)");
  EXPECT_EQ(category("stuck").at(0)["args"]["detail"], "4 executions never ended");
}

TEST_F(Trace, FollowsFences) {
  write_scenario(
      "workload: [{name: a, mode: fenced, count: 3, every: 20ms}, {name: b, mode: fenced, after: a}]");
  trace();
  const std::vector<Json> ends = having(events, "name", "fence");
  ASSERT_EQ(ends.size(), 6);
  EXPECT_EQ(track_of(ends[4]), "device nnapi-reference/slot 0");
  EXPECT_EQ(track_of(ends[5]), "device npu/slot 0");
  EXPECT_EQ(nanoseconds(ends[5]["ts"]) - nanoseconds(ends[4]["ts"]), 2'100'000);  // MUL, then dispatch.
}

TEST_F(Trace, FollowsAProgramAndItsFences) {
  write_scenario("");
  trace("exec s.yaml", "-- doubler compute chain");
  EXPECT_EQ(category("execution").size(), 3);
  EXPECT_THAT(outline(having(events, "name", "fence")),
              ElementsAre("fence, device npu/slot 0, 11200", "fence, device npu/slot 0, 12300"));
}

TEST_F(Trace, GivesABacklogFewLanesAndLosesNoLatency) {
  write_scenario("workload: [{name: app, mode: async, count: 200, every: 200us}]");
  trace();
  std::set<std::string> lanes;
  std::int64_t longest = 0;
  for (const Json& slice : category("execution")) {
    lanes.insert(track_of(slice));
    longest =
        std::max(longest, nanoseconds(slice["dur"]) + slice["args"].value("earlier_ns", std::int64_t{0}));
  }
  EXPECT_EQ(lanes.size(), trace::TraceWriter::kMaxLanes);
  EXPECT_EQ(category("execution").size(), 200);
  EXPECT_EQ(longest, report()["streams"][0]["latency_ns"]["max"]);

  int queue = 0;
  for (const Json& sample : having(events, "name", "queue"))
    queue = std::max<int>(queue, sample["args"]["steps"]);
  EXPECT_EQ(queue,
            std::max(report()["devices"][0]["longest_queue"], report()["devices"][1]["longest_queue"]));
}

TEST_F(Trace, CountsHeat) {
  write_scenario("workload: [{name: app, count: 50}]");
  trace("run s.yaml --set 'devices.npu.heat={time_constant: 200ms, throttle: [{above: 0.9, slowdown: 2}]}'");
  const std::vector<Json> samples = having(events, "name", "heat");
  ASSERT_GT(samples.size(), 5);
  EXPECT_NEAR(samples.back()["args"]["percent"], 100 * report()["devices"][0]["peak_heat"].get<double>(),
              0.5);
}

TEST_F(Trace, KeepsTheRulesAndAgreesWithTheReportUnderMixedTrouble) {
  write_scenario(R"(
faults:
  - {device: npu, probability: 5%, fail: GENERAL_FAILURE}
  - {device: npu, probability: 2%, crash: {restart: 5ms}}
  - {device: npu, probability: 5%, delay: 3ms}
  - {device: npu, call: fence, probability: 5%, fail: GENERAL_FAILURE}
workload:
  - {name: a, mode: fenced, count: 40, every: {exponential: {mean: 6ms}}, restart_every: 10}
  - {name: b, mode: fenced, after: a}
  - {name: c, mode: async, count: 40, every: 5ms, on_error: {retry: 1}}
)");
  for (const char* seed : {"1", "2", "3"}) {
    names.clear();
    trace(std::string("run s.yaml --set devices.npu.slots=2 --seed ") + seed);
    const Json told = report();
    EXPECT_EQ(category("execution").size(), 120);
    EXPECT_EQ(category("slot").size(),
              told["devices"][0]["steps"].get<int>() + told["devices"][1]["steps"].get<int>());
  }
}

TEST_F(Trace, KeepsNamesAsText) {
  write_scenario("workload: [{name: 'a\\b'}]", "\"},{<é");
  run("cp s.yaml \"$(printf 'bad\\377.yaml')\"");
  trace("run bad*.yaml");
  EXPECT_EQ(track_of(category("slot").at(0)), "device \"},{<é/slot 0");
  EXPECT_EQ(category("slot").at(0)["name"], "a\\b");
  EXPECT_EQ(Json::parse(text_of("t.json"))["otherData"]["scenario"], "bad\\xff");
}

TEST_F(Trace, IsTheSameEveryTime) {
  write_scenario(
      "faults: [{device: npu, probability: 20%, fail: GENERAL_FAILURE}]\nworkload: [{count: 500, name: "
      "app}]");
  ASSERT_EQ(run("nnemu run s.yaml --trace a.json && nnemu run s.yaml --trace -  >b.json"), 0) << err;
  EXPECT_TRUE(text_of("a.json") == text_of("b.json"));
}

TEST_F(Trace, IsWholeOrAbsent) {
  write_scenario("workload: [{name: app, count: 2000}]");
  EXPECT_EQ(run("mkdir out; trap '' XFSZ; ulimit -f 200; nnemu run s.yaml --trace out/t.json"), 2);
  EXPECT_THAT(err, HasSubstr("t.json"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path() / "out"));
}

}  // namespace
}  // namespace nnemu::test
