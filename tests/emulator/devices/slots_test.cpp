#include "tests/support/logged_run.h"

namespace nnemu::test {
namespace {

using ::testing::Each;
using Order = std::vector<std::size_t>;

// Describes an NPU on which an ADD takes 4 ms.
EventLog run_contended(const std::string& keys, const std::string& workload) {
  return run_logged("devices: [{name: npu, latency: {operations: {ADD: 4ms}}, " + keys +
                    "}]\nworkload:" + workload);
}

constexpr const char* kThreeAtOnce = " [{name: a, model: add}, {name: b, model: add}, {name: c, model: add}]";

TEST(Slots, StepsWaitTheirTurn) {
  const EventLog log = run_contended("slots: 1", kThreeAtOnce);
  EXPECT_EQ(log.latencies_ms(), (Ms{4, 8, 12}));
  EXPECT_EQ(log.steps[0].waited_for, ClientIndex::kNobody);
  EXPECT_EQ(log.steps[2].waited_for, ClientIndex{1});
  EXPECT_EQ(in_ms(log.steps[2].phases.slot_wait), 8);
  EXPECT_EQ(log.steps[0].queue_length, 1);
  EXPECT_EQ(run_contended("slots: 2", kThreeAtOnce).latencies_ms(), (Ms{4, 4, 8}));
}

TEST(Slots, PriorityOrdersTheQueueButInterruptsNothing) {
  const std::string workload = R"(
  - {name: first, model: add, priority: low}
  - {name: low, model: add, priority: low, start: 1ms}
  - {name: medium, model: add, start: 2ms}
  - {name: high, model: add, priority: high, start: 3ms})";
  EXPECT_EQ(run_contended("feature_level: 4", workload).clients(), (Order{0, 3, 2, 1}));
  EXPECT_EQ(run_contended("feature_level: 3", workload).clients(), (Order{0, 1, 2, 3}));
}

TEST(Slots, TransfersDoNotHoldTheSlot) {
  const EventLog log = run_logged(
      std::string("devices: [{name: npu, latency: {transfer: 4 MB/s, operations: {ADD: 4ms}}}]\nworkload:") +
      kThreeAtOnce);
  EXPECT_EQ(log.latencies_ms(), (Ms{6, 10, 14}));
}

TEST(Slots, AFullQueueRejectsSteps) {
  const EventLog log = run_contended(
      "queue: 1", " [{name: a, model: add, mode: async, count: 4, every: 1ms, devices: [npu]}]");
  EXPECT_EQ(log.results(),
            (Words{"RESOURCE_EXHAUSTED_TRANSIENT", "RESOURCE_EXHAUSTED_TRANSIENT", "ok", "ok"}));
  EXPECT_EQ(log.incident_kinds(), (Words{"queue_full", "queue_full"}));
}

TEST(Deadlines, AStepThatWouldBeLateStopsAtTheDeadline) {
  const std::string workload = " [{name: a, model: add, devices: [npu], timeout: 3ms}]";
  const EventLog log = run_contended("slots: 1", workload);
  EXPECT_EQ(log.results(), Words{"MISSED_DEADLINE_PERSISTENT"});
  EXPECT_EQ(log.latencies_ms(), Ms{3});
  EXPECT_EQ(run_contended("honours_deadlines: false", workload).results(), Words{"ok"});
}

TEST(Deadlines, AMissDueToOthersIsTransient) {
  const EventLog log = run_contended("slots: 1", R"(
  - {name: a, model: add}
  - {name: starts_too_late, model: add, devices: [npu], timeout: 6ms}
  - {name: never_starts, model: add, devices: [npu], timeout: 5ms}
  - {name: just_in_time, model: add, devices: [npu], timeout: 10ms})");
  EXPECT_EQ(log.clients(), (Order{0, 2, 1, 3}));
  EXPECT_EQ(log.results(), (Words{"ok", "MISSED_DEADLINE_TRANSIENT", "MISSED_DEADLINE_TRANSIENT", "ok"}));
  EXPECT_EQ(log.latencies_ms(), (Ms{4, 5, 6, 10}));
}

TEST(Deadlines, ADeadlineThatIsMetDoesNotExtendTheRun) {
  const EventLog log = run_contended(
      "slots: 1", " [{name: a, model: add, mode: async, count: 3, every: 1ms, devices: [npu], timeout: 1s}]");
  EXPECT_THAT(log.results(), Each("ok"));
  EXPECT_EQ(in_ms(log.end.time), 12);
}

TEST(Deadlines, TheCpuChecksOnlyBetweenOperations) {
  const auto on_cpu = [](const std::string& timeout) {
    return run_logged(
        "cpu: {latency: {dispatch: 1ms, operations: {ADD: 4ms, TANH: 4ms}}}\n"
        "workload: [{name: a, model: pair, devices: [nnapi-reference], timeout: " +
        timeout + "}]");
  };
  EXPECT_EQ(on_cpu("1ms").results(), Words{"MISSED_DEADLINE_PERSISTENT"});
  EXPECT_EQ(on_cpu("2ms").results(), Words{"MISSED_DEADLINE_TRANSIENT"});
  EXPECT_EQ(on_cpu("2ms").latencies_ms(), Ms{5});
  EXPECT_EQ(on_cpu("6ms").results(), Words{"ok"});
  EXPECT_EQ(on_cpu("6ms").latencies_ms(), Ms{9});
}

TEST(Watchdog, FailsRunningStepsAndDelaysWaitingOnes) {
  const EventLog log = run_logged(R"(
devices: [{name: npu, slots: 2, watchdog: {after: 10ms, reset: 50ms}, latency: {operations: {ADD: 4ms, MUL: 1s}}}]
workload:
  - {name: long, model: mul, devices: [npu]}
  - {name: bystander, model: add, devices: [npu], start: 8ms}
  - {name: later, model: add, devices: [npu], start: 20ms})");
  EXPECT_EQ(log.results(), (Words{"OP_FAILED", "OP_FAILED", "ok"}));
  EXPECT_EQ(log.latencies_ms(), (Ms{10, 2, 44}));
  EXPECT_EQ(log.incident_kinds(), Words{"watchdog_reset"});
  EXPECT_EQ(in_ms(log.steps[0].phases.held()), 10);
}

TEST(Watchdog, AResetThatNobodyWaitsForDoesNotExtendTheRun) {
  const EventLog log =
      run_contended("watchdog: {after: 3ms, reset: 20s}", " [{name: a, model: add, devices: [npu]}]");
  EXPECT_EQ(in_ms(log.end.time), 3);
}

}  // namespace
}  // namespace nnemu::test
