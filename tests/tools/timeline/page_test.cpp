#include "emulator/report/html/fair_sample.h"
#include "runtime/core/format.h"
#include "tests/tools/timeline/timeline_shell.h"

namespace nnemu::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// What a page holds, without a browser.
class PageData : public TimelineShell {
 protected:
  void make(const std::string& command) {
    ASSERT_LE(run("nnemu " + command + " --html p.html --json report.json"), 1) << err;
    page = text_of("p.html");
    const std::size_t from = page.find('>', page.find("<script id=\"data\"")) + 1;
    data = page.substr(from, page.find("</script>", from) - from);
    sections = Json::parse(data)["sections"].get<std::vector<Json>>();
  }

  Json section(const std::string& kind) const { return having(sections, "kind", kind).at(0); }

  std::string page;
  std::string data;
  std::vector<Json> sections;
};

TEST_F(PageData, HasAllOfAShortRun) {
  write_scenario("workload: [{name: app, count: 100, expect: {p99: '< 3ms'}}]");
  make("run s.yaml");
  EXPECT_EQ(section("verdict")["tone"], "bad");
  EXPECT_EQ(section("verdict")["details"][0], "app: expected p99 < 3.00 ms, was 3.10 ms");
  EXPECT_EQ(section("history")["episodes"].size(), 101);
  EXPECT_EQ(section("history")["sampling"], "");

  const Json graph = section("graphs")["graphs"][0]["graph"];
  EXPECT_EQ(graph["nodes"][0]["device"], "npu");
  EXPECT_EQ(graph["nodes"][1]["from"], Json::array({0}));
  EXPECT_EQ(graph["nodes"][1]["cut"], 1);
  EXPECT_THAT(graph["cuts"][0]["reason"], HasSubstr("supports.operations"));
}

TEST_F(PageData, SaysWhyThePlanIsSoEvenWithoutASummary) {
  write_scenario("workload: [{name: app}]");
  ASSERT_EQ(run("nnemu run s.yaml --html -"), 0) << err;
  EXPECT_THAT(out, HasSubstr("npu does not run MUL"));
}

TEST_F(PageData, KeepsTheRareMomentsOfALongRunAndSaysWhatItSampled) {
  write_scenario(R"(
faults: [{device: npu, nth: [777, 31337], fail: GENERAL_FAILURE}]
workload: [{name: app, count: 60000}]
)");
  make("run s.yaml --set 'devices.npu.latency.dispatch={exponential: {mean: 1ms}}'");
  EXPECT_LT(page.size(), 1'200'000);
  const Json history = section("history");
  EXPECT_THAT(history["sampling"], HasSubstr("of 60,001"));
  EXPECT_EQ(history["marks"].size(), 4);

  const auto episodes = history["episodes"].get<std::vector<Json>>();
  EXPECT_EQ(having(episodes, "number", 31337).at(0)["fellBack"], true);
  EXPECT_EQ(having(episodes, "took", report()["streams"][0]["latency_ns"]["max"]).size(), 1);
  EXPECT_GT(episodes.back()["number"], 59'000);

  int counted = 0;
  for (const Json& bucket : history["streams"][0]["latencies"]) counted += bucket[1].get<int>();
  EXPECT_EQ(counted, 60'000);
  double held = 0;
  for (const Json& load : history["devices"][0]["load"]) held += load.get<double>();
  EXPECT_NEAR(held * history["devices"][0]["period"].get<double>(), 59'998e6, 60e6);
}

TEST_F(PageData, FoldsALargeGraphAndKeepsItsCut) {
  std::string operations;
  for (int at = 0; at < 2'000; ++at) {
    operations += fmt::format("      - {{op: {}, inputs: [t{}], outputs: t{}}}\n", at == 999 ? "NEG" : "ABS",
                              at, at + 1);
  }
  folder.write(
      "s.yaml",
      "devices: [{name: npu, supports: {operations: [ABS]}}]\nworkload: [{name: app}]\nmodels:\n  m:\n"
      "    inputs: {t0: {type: float32, shape: [1]}}\n    outputs: t2000\n    operations:\n" +
          operations);
  make("run s.yaml");
  const auto nodes = section("graphs")["graphs"][0]["graph"]["nodes"].get<std::vector<Json>>();
  EXPECT_LT(nodes.size(), 410);
  int count = 0;
  for (const Json& node : nodes) count += node["count"].get<int>();
  EXPECT_EQ(count, 2'000);
  EXPECT_EQ(having(nodes, "cut", 1).at(0)["number"], 999);
}

TEST_F(PageData, CannotBeEndedByAName) {
  write_scenario("workload: [{name: '<!--{{style}}'}]", "</script>");
  make("run s.yaml");
  EXPECT_THAT(data, Not(HasSubstr("<")));
  EXPECT_EQ(section("history")["devices"][0]["name"], "</script>");
  EXPECT_EQ(section("history")["streams"][0]["name"], "<!--{{style}}");
}

TEST_F(PageData, IsTheSameEveryTime) {
  write_scenario(
      "faults: [{device: npu, probability: 20%, fail: GENERAL_FAILURE}]\nworkload: [{count: 50, name: app}]");
  for (const char* command :
       {"run s.yaml", "explain s.yaml", "compare s.yaml --vary devices.npu.slots=1,2"}) {
    make(command);
    const std::string first = page;
    make(command);
    EXPECT_TRUE(page == first) << command;
  }
}

TEST(FairSample, ThinsTheCommonestKindEvenlyAndKeepsARareOneWhole) {
  html::FairSample<bool, int> sample(1'000);
  for (int number = 0; number < 100'000; ++number) sample.add(number % 1'000 == 999, 1, number);
  std::vector<int> common;
  int rare = 0;
  for (const int* number : sample.kept()) {
    if (*number % 1'000 == 999) {
      ++rare;
    } else {
      common.push_back(*number);
    }
  }
  EXPECT_EQ(rare, 100);
  ASSERT_THAT(common.size(), testing::AllOf(testing::Ge(450), testing::Le(900)));
  EXPECT_EQ(common.front(), 0);
  EXPECT_NEAR(common[common.size() / 2], 50'000, 2'000);
}

}  // namespace
}  // namespace nnemu::test
