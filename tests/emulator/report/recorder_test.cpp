#include <algorithm>

#include "emulator/report/tally/latency_tally.h"
#include "emulator/simulation/world.h"
#include "tests/emulator/report/reporting.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;

TEST(LatencyTally, PercentilesAreExactByNearestRank) {
  LatencyTally tally;
  for (int value = 200; value >= 1; --value) tally.add(value * 1ms);
  const LatencyReport report = tally.report();
  EXPECT_TRUE(report.exact);
  EXPECT_EQ(report.mean, 100500us);
  EXPECT_EQ(report.min, 1ms);
  EXPECT_EQ(report.p50, 100ms);
  EXPECT_EQ(report.p99, 198ms);
  EXPECT_EQ(report.max, 200ms);
}

TEST(LatencyTally, AHistogramIsAtMostAThousandthTooHigh) {
  LatencyTally tally;
  Random random(1, "test", "");
  std::vector<Duration> all(2 * LatencyTally::kExactLatencies);
  for (Duration& latency : all) {
    const std::uint64_t bits = random();
    latency = Duration(bits >> (1 + random() % 63));
    tally.add(latency);
  }
  std::ranges::sort(all);
  const LatencyReport report = tally.report();
  EXPECT_FALSE(report.exact);
  for (const auto& [found, rank] :
       {std::pair(report.p50, all.size() / 2), std::pair(report.p99, all.size() / 100 * 99)}) {
    EXPECT_GE(found, all[rank - 1]);
    EXPECT_LE(found - all[rank - 1], all[rank - 1] / 1000);
  }
}

TEST(LatencyTally, TheMeanDoesNotOverflow) {
  LatencyTally tally;
  for (int count = 0; count < 10; ++count) tally.add(Duration::max());
  EXPECT_EQ(tally.report().mean, Duration::max());
}

TEST(Recorder, SplitsTheTimeAndNamesWhoWasInTheWay) {
  const Report report = report_on("workload: [{name: a}, {name: b, start: 250us}]",
                                  {{"devices.npu.latency.dispatch", "100us"}});
  const StreamReport& second = report.streams.at(1);
  EXPECT_EQ(second.time.dispatch, 100us);
  EXPECT_EQ(second.time.slot_wait, 750us);
  EXPECT_EQ(second.time.compute, 1ms);
  EXPECT_EQ(second.first_result, 1850us);
  EXPECT_EQ(second.waited_for.at(0).stream, "a");
  EXPECT_DOUBLE_EQ(report.devices[0].load, 2 / 2.1);
}

TEST(Recorder, AHungStepCountsAsLoad) {
  const Report report = report_on(
      "faults: [{nth: 2, hang: forever}]\nworkload: [{name: a, count: 2}, {name: b, count: 20, devices: "
      "cpu}]");
  EXPECT_EQ(report.devices[0].steps, 1);
  EXPECT_DOUBLE_EQ(report.devices[0].load, 1);
}

TEST(Recorder, GroupsFallbacksByCauseAndCountsFaults) {
  const Report report = report_on(R"(
faults: [{nth: [2, 4], fail: GENERAL_FAILURE}, {nth: 5, fail: DEVICE_UNAVAILABLE}, {nth: 99, hang: forever}]
workload: [{count: 6}])");
  const std::vector<Cause>& causes = report.streams[0].fallback_causes;
  ASSERT_EQ(causes.size(), 2);
  EXPECT_EQ(causes[0].count, 2);
  EXPECT_EQ(causes[0].first_execution, 2);
  EXPECT_EQ(causes[1].status, ResultCode::kUnavailableDevice);
  EXPECT_EQ(report.faults[0].fired, 2);
  EXPECT_EQ(report.faults[2].fired, 0);
  EXPECT_EQ(report.faults[2].calls, 6);
  EXPECT_TRUE(report.passed);
}

TEST(Recorder, TimesTheRecoveryOfEachStreamThatUsedADeadDriver) {
  const Report report = report_on(R"(
faults: [{nth: 4, crash: {restart: 15ms}}]
workload:
  - {name: mends, count: 3, every: 10ms, devices: npu, on_error: {retry: 1, backoff: 20ms, recompile: true}}
  - {name: gives_up, count: 3, every: 10ms, start: 5ms, devices: npu}
  - {name: elsewhere, count: 3, every: 10ms, devices: cpu})");
  EXPECT_EQ(report.streams[0].recovery.longest, 26ms);  // Died at 15 ms, retried at 40 ms.
  EXPECT_TRUE(report.streams[1].recovery.pending);
  EXPECT_EQ(report.streams[2].recovery.count, 0);
}

TEST(Recorder, DefaultExpectationsGiveWayToStatedOnes) {
  const std::string failing = "faults: [{fail: GENERAL_FAILURE}]\nworkload: [{devices: npu}]";
  EXPECT_FALSE(report_on(failing).passed);
  EXPECT_FALSE(report_on(failing, {{"workload.0.expect.ok", "0"}}).passed);
  EXPECT_TRUE(report_on(failing, {{"workload.0.expect.failed", "1"}}).passed);
  EXPECT_TRUE(report_on("workload: [{expect: {steps: 1, cpu_operations: 0, max: 1ms}}]").passed);
}

TEST(Recorder, ALatencyThatWasNeverMeasuredDoesNotHold) {
  EXPECT_FALSE(report_on("faults: [{hang: forever}]\nworkload: [{expect: {stuck: 1, p99: '< 1s'}}]").passed);
  EXPECT_TRUE(report_on("faults: [{hang: forever}]\nworkload: [{expect: {stuck: 1}}]").passed);
}

TEST(Recorder, ListsStayBoundedWhileCountsGoOn) {
  const Report report = report_on("workload: [{count: 12000, restart_every: 10}]");
  EXPECT_EQ(report.calls.size(), 10'000);
  EXPECT_GT(report.call_count, 12'000);
  EXPECT_EQ(report.compilations.size(), 1'000);
  EXPECT_EQ(report.streams[0].compiling.count, 1'200);
  EXPECT_LE(report.streams[0].timeline.size(), Timeline::kMaxPeriods);
  std::uint64_t executions = 0;
  for (const Period& period : report.streams[0].timeline) executions += period.executions;
  EXPECT_EQ(executions, 12'000);
}

TEST(Recorder, TimingOnlyIsNeverCalledVerified) {
  EXPECT_TRUE(report_on("workload: [{}]").values_verified);
  EXPECT_FALSE(report_on("values: never\nworkload: [{}]").values_verified);
}

TEST(Recorder, AProgramsClientsTakeThePlaceOfTheWorkload) {
  const Scenario scenario = adding_scenario("workload: [{name: unused, expect: {ok: 1}}]");
  Recorder recorder(scenario, Recorder::Clients::kProgram);
  World world(scenario, {.readers = {&recorder}});
  const ClientIndex client = world.add_client("compilation 1");
  world.events().send(ExecutionEnded{.origin = {client, 1}, .ended = Time(2ms)});
  const Report report = recorder.snapshot(world.closing_event());
  ASSERT_EQ(report.streams.size(), 1);
  EXPECT_EQ(report.streams[0].name, "compilation 1");
  EXPECT_EQ(report.streams[0].latency.max, 2ms);
  EXPECT_TRUE(report.passed);
}

}  // namespace
}  // namespace nnemu::test
