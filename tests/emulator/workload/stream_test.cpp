#include <gmock/gmock.h>

#include "tests/support/rig.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string kPhone = R"(
cpu: {latency: {operations: {ADD: 5ms}}}
devices:
  - {name: npu, slots: 2, latency: {prepare: 20ms, prepare_from_cache: 2ms, operations: {ADD: 3ms}}}
models:
  one:
    inputs: {x: {type: float32, shape: [64]}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}]
    outputs: [y]
)";

EventLog play(const std::string& yaml) {
  EventLog log;
  run_scenario(scenario_of(yaml), {{&log}});
  return log;
}

std::vector<Duration> latencies(const EventLog& log) {
  std::vector<Duration> all;
  all.reserve(log.executions.size());
  for (const ExecutionEnded& execution : log.executions) all.push_back(execution.ended - execution.arrived);
  return all;
}

std::vector<std::string> outcomes(const EventLog& log) {
  std::vector<std::string> all;
  all.reserve(log.executions.size());
  for (const ExecutionEnded& execution : log.executions) all.emplace_back(name_of(execution.outcome));
  return all;
}

TEST(Stream, SyncArrivalsQueueInTheApplicationAndAsyncOnesOverlap) {
  EXPECT_THAT(latencies(play(kPhone + "workload: [{name: s, model: one, count: 3, every: 2ms}]")),
              ElementsAre(3ms, 4ms, 5ms));
  EXPECT_THAT(
      latencies(play(kPhone + "workload: [{name: s, model: one, count: 3, every: 2ms, mode: async}]")),
      ElementsAre(3ms, 3ms, 3ms));
}

TEST(Stream, TheFirstArrivalIsWhenCompilationEnds) {
  const EventLog log = play(kPhone + "workload: [{name: s, model: one, count: 2, start: 1s}]");
  EXPECT_EQ(log.executions.front().arrived, Time(1020ms));
  EXPECT_EQ(log.end.time, Time(1026ms));
}

TEST(Stream, ALaterStageWaitsForAnEarlierStageInAnyMode) {
  for (const std::string mode : {"fenced", "sync"}) {
    const EventLog log = play(kPhone + "workload: [{name: a, model: one, mode: " + mode +
                              "}, {name: b, model: one, mode: fenced, after: a}]");
    EXPECT_THAT(latencies(log), ElementsAre(3ms, 6ms)) << mode;
  }
}

TEST(Stream, ALaterStageWaitsForItsOwnCompilation) {
  const EventLog log = play(kPhone + R"(
workload:
  - {name: a, model: one, devices: [cpu]}
  - {name: b, model: one, devices: [npu], mode: fenced, after: a})");
  EXPECT_THAT(latencies(log), ElementsAre(5ms, 23ms));
}

TEST(Stream, ARestartCompilesAgainFromTheCache) {
  const EventLog log =
      play(kPhone + "workload: [{name: s, model: one, count: 2, restart_every: 1, cache: true}]");
  EXPECT_THAT(log.compile_ms, ElementsAre(20, 2));
}

TEST(Stream, EachErrorPolicyHasItsOwnCost) {
  const auto with = [](const std::string& on_error) {
    return play(kPhone + R"(
faults: [{device: npu, call: execute, nth: 1, crash: {restart: 1ms}}]
workload: [{name: s, model: one, count: 2, devices: [npu], on_error: )" +
                on_error + "}]");
  };
  EXPECT_THAT(outcomes(with("{retry: 2}")), ElementsAre("failed", "failed"));
  EXPECT_THAT(outcomes(with("{recompile: true, backoff: 1ms}")), ElementsAre("failed", "ok"));
  EXPECT_THAT(latencies(with("{retry: 1, backoff: 2ms, recompile: true}")), ElementsAre(25ms, 3ms));
  EXPECT_THAT(latencies(with("{retry: 1, devices: [cpu]}")), ElementsAre(5ms, 5ms));
}

TEST(Stream, EveryCorruptionIsSeenInEveryMode) {
  for (const char* kind : {"noise", "nan", "zeros", "stale"}) {
    for (const char* stream : {"mode: sync", "mode: burst", "mode: fenced", "memory: device"}) {
      for (const char* values : {"auto", "always"}) {
        const EventLog log = play(kPhone + fmt::format(R"(
values: {}
faults: [{{device: npu, call: execute, nth: 4, corrupt: {}}}]
workload: [{{name: s, model: one, count: 6, {}}}])",
                                                       values, kind, stream));
        EXPECT_THAT(outcomes(log), ElementsAre("ok", "ok", "ok", "wrong", "ok", "ok"))
            << kind << ", " << stream << ", " << values;
        ASSERT_EQ(log.mismatches.size(), 1U);
        EXPECT_THAT(log.mismatches.front().detail, HasSubstr(kind));
      }
    }
  }
}

TEST(Stream, TimingOnlyIsNeverCalledVerified) {
  EXPECT_FALSE(play(kPhone + "values: never\nworkload: [{name: s, model: one}]").executions.front().verified);
  EXPECT_TRUE(play(kPhone + "workload: [{name: s, model: one}]").executions.front().verified);
}

TEST(Stream, AnOverflowIsTracedToItsTensor) {
  const EventLog log = play(R"(
devices: [{name: gpu, supports: {operations: [MUL, SQRT]}, numerics: {float: float16}}]
models:
  norm:
    inputs: {x: {type: float32, shape: [2]}}
    operations:
      - {op: ABS, inputs: [x], outputs: [size]}
      - {op: MUL, inputs: [size, size, 0], outputs: [square]}
      - {op: SQRT, inputs: [square], outputs: [y]}
    outputs: [y]
workload: [{name: s, model: norm, inputs: [[3, 400]]}])");
  ASSERT_EQ(log.mismatches.size(), 1U);
  EXPECT_THAT(log.mismatches.front().tensor, HasSubstr("square"));
  EXPECT_THAT(log.mismatches.front().operation, HasSubstr("MUL"));
  EXPECT_THAT(log.mismatches.front().detail, HasSubstr("overflows"));
  EXPECT_EQ(log.mismatches.front().device, DeviceIndex{0});
}

TEST(Stream, AHangEndsTheRunAndSaysWhoWaits) {
  const EventLog log = play(kPhone + R"(
faults: [{device: npu, call: execute, nth: 2, hang: forever}]
workload: [{name: camera, model: one, count: 1000000000}])");
  ASSERT_EQ(log.end.stuck.size(), 1U);
  EXPECT_EQ(log.end.stuck.front().executions, 999'999'999U);
  ASSERT_THAT(log.end.hang, ::testing::Not(IsEmpty()));
  EXPECT_THAT(log.end.hang.front(), HasSubstr("execution 2 of camera waits on execute of npu"));
}

TEST(Stream, AFallbackComputesOnWhatWasReallyCopiedOutOfTheDriver) {
  // Copy 1 transfers the input to the driver. Each fallback then copies the input out and the result in, and
  // the stream copies the result out.
  const EventLog log = play(kPhone + R"(
faults:
  - {device: npu, call: execute, fail: GENERAL_FAILURE}
  - {device: npu, call: copy, nth: 2, corrupt: noise}
workload: [{name: s, model: one, count: 3, memory: device}])");
  EXPECT_THAT(outcomes(log), ElementsAre("wrong", "ok", "ok"));
}

TEST(Stream, AFailurePassesDownALongChainOfStages) {
  constexpr std::size_t kFollowers = 30'000;
  Scenario scenario = scenario_of(kPhone + R"(
faults: [{device: npu, call: execute, fail: GENERAL_FAILURE}]
workload: [{name: s, devices: [npu]}, {name: t, devices: [npu], mode: fenced, after: s}])");
  while (scenario.workload.size() <= kFollowers) {
    scenario.workload.push_back(scenario.workload.back());
    ++*scenario.workload.back().after;
  }
  scenario.workload.front().start = 1s;  // By then, all the later stages are waiting.
  EventLog log;
  run_scenario(std::move(scenario), {{&log}});
  EXPECT_EQ(std::ranges::count(log.executions, Outcome::kFailed, &ExecutionEnded::outcome), kFollowers + 1);
}

}  // namespace
}  // namespace nnemu::test
