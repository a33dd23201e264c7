#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "emulator/report/text/verdict.h"
#include "emulator/simulation/world.h"
#include "runtime/core/format.h"
#include "tests/emulator/report/reporting.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;

std::uint64_t fallbacks_with(const std::string& fault, std::vector<Override> overrides = {}) {
  const std::string text = fmt::format("faults: [{{device: npu, {}}}]\nworkload: [{{count: 10}}]", fault);
  return report_on(text, std::move(overrides)).streams.at(0).fallbacks;
}

TEST(Fallbacks, CountEveryExecutionOfAPlanThatAFailureSentToTheCpu) {
  for (const char* partitioner : {"android", "fastest"}) {
    for (const char* call : {"connect", "supported_operations", "prepare"}) {
      for (const char* effect : {"fail: GENERAL_FAILURE", "crash: {}"}) {
        const std::string fault = fmt::format("call: {}, {}", call, effect);
        EXPECT_EQ(fallbacks_with(fault, {{"runtime.partitioner", partitioner}}), 10) << fault << partitioner;
      }
    }
  }
  EXPECT_EQ(fallbacks_with("call: supported_operations, fail: GENERAL_FAILURE",
                           {{"workload.0.devices", "[npu, cpu]"}}),
            10);
}

TEST(Fallbacks, EndWhenALaterCompilationSucceeds) {
  EXPECT_EQ(
      fallbacks_with("call: prepare, nth: 1, fail: GENERAL_FAILURE", {{"workload.0.restart_every", "4"}}), 4);
}

TEST(Fallbacks, CountACompilationForADriverThatIsStillDead) {
  EXPECT_EQ(fallbacks_with("nth: 4, crash: {restart: 1h}", {{"workload.0.restart_every", "4"}}), 7);
}

TEST(Fallbacks, CountAnApplicationThatMovesToTheCpuAfterCompilingFailed) {
  EXPECT_EQ(fallbacks_with("call: prepare, fail: GENERAL_FAILURE",
                           {{"workload.0.devices", "npu"}, {"workload.0.on_error.devices", "cpu"}}),
            10);
}

TEST(Fallbacks, LeaveOutFailuresThatSendNothingToTheCpu) {
  for (const char* call : {"connect", "supported_operations"}) {
    const std::string fault = fmt::format("call: {}, fail: GENERAL_FAILURE", call);
    EXPECT_EQ(fallbacks_with(fault, {{"devices.npu.supports.except", "ADD"}}), 0) << call;
    EXPECT_EQ(fallbacks_with(fault, {{"devices.npu.performance", "2"}}), 0) << call;
    EXPECT_EQ(fallbacks_with(fault, {{"devices.1", "{name: gpu}"}}), 0) << call;
    EXPECT_EQ(fallbacks_with(fault, {{"workload.0.devices", "cpu"}}), 0) << call;
  }
  EXPECT_EQ(fallbacks_with("call: prepare_from_cache, fail: GENERAL_FAILURE",
                           {{"workload.0.cache", "true"}, {"workload.0.restart_every", "4"}}),
            0);
}

TEST(Latencies, CoverOnlyExecutionsThatReturnedAResult) {
  for (const char* mode : {"sync", "async", "burst", "fenced"}) {
    // The failed executions hold the device for 7 ms, until the watchdog ends them.
    const StreamReport stream =
        report_on("faults: [{every: 2, hang: forever}]\nworkload: [{count: 10, every: 20ms, devices: npu}]",
                  {{"workload.0.mode", mode}, {"devices.npu.watchdog", "{after: 7ms, reset: 0}"}})
            .streams.at(0);
    SCOPED_TRACE(mode);
    EXPECT_EQ(stream.failed, 5);
    EXPECT_EQ(stream.latency.samples, 5);
    EXPECT_EQ(stream.latency.min, 1ms);
    EXPECT_EQ(stream.latency.max, 1ms);
    EXPECT_EQ(sum_of(stream.time), 1ms);
    EXPECT_EQ(stream.hung, 0ms);
    for (const Period& period : stream.timeline) EXPECT_EQ(period.mean, period.results > 0 ? 1ms : 0ms);
  }
}

TEST(Latencies, SplitTheTimeOfExecutionsThatOverlap) {
  const StreamReport stream = report_on("workload: [{count: 9, every: 0, mode: async}]").streams.at(0);
  EXPECT_EQ(stream.time.compute, 1ms);
  EXPECT_EQ(stream.time.slot_wait, 4ms);
}

TEST(Late, IncludesFailedAndStuckExecutions) {
  const auto late_with = [](const std::string& fault) {
    return report_on("faults: [{" + fault + "}]\nworkload: [{count: 10, devices: npu, deadline: 1s}]")
        .streams.at(0)
        .late;
  };
  EXPECT_EQ(late_with("every: 2, fail: GENERAL_FAILURE"), 5);
  EXPECT_EQ(late_with("call: prepare, fail: GENERAL_FAILURE"), 10);
  EXPECT_EQ(late_with("nth: 8, hang: forever"), 3);
  EXPECT_EQ(late_with("corrupt: nan"), 0);
}

TEST(Expectations, FailWhenNothingMeasuredThem) {
  const std::string failing =
      "faults: [{fail: GENERAL_FAILURE}]\nworkload: [{devices: npu, expect: {failed: 1, ";
  for (const std::string& text : std::vector<std::string>{
           "workload: [{expect: {late: 0}}]", "values: never\nworkload: [{expect: {wrong: 0}}]",
           "workload: [{count: 0, expect: {fallbacks: 0}}]", failing + "wrong: 0}}]", failing + "p99: 1s}}]",
           failing + "mean: 1s}}]", failing + "first_result: 1s}}]"}) {
    const Report report = report_on(text);
    EXPECT_FALSE(report.passed) << text;
    for (const ExpectationReport& expectation : report.expectations) {
      EXPECT_EQ(expectation.held, expectation.actual.has_value()) << text;
      EXPECT_EQ(expectation.held, expectation.why_unmeasured.empty()) << text;
    }
  }
}

TEST(Expectations, ADefaultThatNothingMeasuredIsLeftOut) {
  const Report report = report_on("values: never\nworkload: [{}]");
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(std::ranges::count(report.expectations, Metric::kWrong, &ExpectationReport::metric), 0);
}

TEST(ValueChecks, FollowWhatTheJudgeReports) {
  const Scenario scenario = adding_scenario("workload: [{}]");
  Recorder recorder(scenario);
  EventStream events;
  events.add(recorder);
  const Origin first{ClientIndex{0}, 1};
  events.send(ExecutionEnded{.origin = first, .verified = true, .new_inputs = 3});
  events.send(ExecutionEnded{.origin = {ClientIndex{0}, 2}, .no_reference = true});
  const Report before = recorder.report();
  EXPECT_TRUE(before.passed);
  EXPECT_FALSE(before.values_verified);
  EXPECT_EQ(before.streams[0].inputs_tried, 3);
  EXPECT_EQ(before.streams[0].no_reference, 1);
  EXPECT_THAT(describe_verdict(before), testing::AllOf(testing::HasSubstr("3 random inputs"),
                                                       testing::Not(testing::HasSubstr("Every"))));

  events.send(ValuesMismatched{.origin = first, .revises_outcome = true, .error = 0.5});
  const Report after = recorder.report();
  EXPECT_FALSE(after.passed);
  EXPECT_EQ(after.streams[0].ok, 1);
  EXPECT_EQ(after.streams[0].wrong, 1);
  EXPECT_EQ(after.streams[0].largest_error, 0.5);
}

// Reports on a program from the latencies of each compilation's executions. No latency stands for an error.
Report report_on_program(const std::string& workload,
                         const std::vector<std::vector<std::optional<Duration>>>& compilations) {
  const Scenario scenario = adding_scenario("workload: " + workload);
  Recorder recorder(scenario, Recorder::Clients::kProgram);
  World world(scenario, {.readers = {&recorder}});
  for (std::size_t at = 0; at < compilations.size(); ++at) {
    Origin origin{world.add_client(fmt::format("compilation {}", at + 1))};
    for (const std::optional<Duration>& latency : compilations[at]) {
      ++origin.execution;
      world.events().send(ExecutionEnded{.origin = origin,
                                         .outcome = latency ? Outcome::kOk : Outcome::kFailed,
                                         .status = latency ? Status() : op_failed("a test's error"),
                                         .ended = Time(latency.value_or(0ms)),
                                         .verified = latency.has_value()});
    }
  }
  return recorder.snapshot(world.closing_event());
}

TEST(ProgramExpectations, ApplyToCompilationsInOrder) {
  const std::string two = "[{name: a, expect: {max: 2ms}}, {name: b, deadline: 8ms, expect: {late: 0}}]";
  EXPECT_TRUE(report_on_program(two, {{1ms}, {7ms}, {99ms}}).passed);
  EXPECT_FALSE(report_on_program(two, {{7ms}, {1ms}}).passed);
  EXPECT_FALSE(report_on_program(two, {{1ms}, {9ms}}).passed);
  EXPECT_FALSE(report_on_program(two, {{1ms}}).passed);
}

TEST(ProgramExpectations, OfASingleStreamApplyToAll) {
  const std::string one = "[{expect: {max: 2ms}}]";
  EXPECT_TRUE(report_on_program(one, {{1ms}, {}, {2ms}}).passed);
  EXPECT_FALSE(report_on_program(one, {{1ms}, {3ms}}).passed);
  EXPECT_FALSE(report_on_program(one, {{}}).passed);
  EXPECT_FALSE(report_on_program(one, {}).passed);
}

TEST(ProgramExpectations, AllowAnErrorCodeUnlessTheyNameIt) {
  EXPECT_TRUE(report_on_program("[{}]", {{1ms, std::nullopt}}).passed);
  EXPECT_FALSE(report_on_program("[{expect: {failed: 0}}]", {{1ms, std::nullopt}}).passed);
}

TEST(ProgramExpectations, TakeAPercentageOfTheProgramsOwnExecutions) {
  const std::string workload = "[{count: 1000, expect: {failed: '< 40%'}}]";
  EXPECT_FALSE(report_on_program(workload, {{1ms, std::nullopt}}).passed);
  EXPECT_TRUE(report_on_program(workload, {{1ms, 1ms, std::nullopt}}).passed);
}

}  // namespace
}  // namespace nnemu::test
