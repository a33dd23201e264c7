#include "tests/emulator/faults/faulty_run.h"

namespace nnemu::test {
namespace {

using ::testing::Contains;

// This workload makes every kind of call except `wait`. Its second compilation comes from the cache.
constexpr const char* kBusyStream = "mode: fenced, memory: device, cache: true, count: 2, restart_every: 1";
constexpr Call kCallsOfBusyStream[] = {Call::kSupportedOperations,
                                       Call::kPrepare,
                                       Call::kPrepareFromCache,
                                       Call::kExecute,
                                       Call::kFence,
                                       Call::kAllocate,
                                       Call::kCopy};

EventLog run_busy(Call call, const std::string& effect) {
  return run_faulty({fmt::format("call: {}, nth: 1, {}", name_of(call), effect)}, kBusyStream);
}

TEST(Effects, ApplyToEveryCall) {
  const double faultless_ms = in_ms(run_faulty({"call: wait, delay: 1ms"}, kBusyStream).end.time);
  for (const Call call : kCallsOfBusyStream) {
    SCOPED_TRACE(name_of(call));
    EXPECT_EQ(run_busy(call, "fail: RESOURCE_EXHAUSTED_PERSISTENT").answers(call).at(0),
              "RESOURCE_EXHAUSTED_PERSISTENT");
    EXPECT_EQ(run_busy(call, "crash: {restart: 0ms}").answers(call).at(0), "DEAD_OBJECT");
    EXPECT_EQ(run_busy(call, "malformed: bad_status").answers(call).at(0), "GENERAL_FAILURE");
    EXPECT_EQ(in_ms(run_busy(call, "delay: 7ms").end.time), faultless_ms + (call == Call::kExecute ? 6 : 7));
    EXPECT_GT(run_busy(call, "hang: forever").stuck(), 0);
  }
}

TEST(Effects, EachMalformedReplyIsCaught) {
  const std::pair<Call, const char*> cases[] = {{Call::kConnect, "bad_properties"},
                                                {Call::kConnect, "bad_status"},
                                                {Call::kSupportedOperations, "wrong_length"},
                                                {Call::kPrepare, "null_result"},
                                                {Call::kPrepareFromCache, "null_result"},
                                                {Call::kAllocate, "null_result"},
                                                {Call::kAllocate, "zero_token"},
                                                {Call::kExecute, "null_result"}};
  for (const auto& [call, kind] : cases) {
    EXPECT_EQ(run_busy(call, std::string("malformed: ") + kind).answers(call).at(0), "GENERAL_FAILURE")
        << kind;
  }
  for (const std::string kind : {"bad_shapes", "bad_timing"}) {
    EXPECT_EQ(run_faulty({"call: execute, malformed: " + kind}, "devices: [npu]").results(),
              Words{"OP_FAILED"})
        << kind;
  }
}

TEST(Effects, AMalformedReplyThatTheModeCannotGiveDoesNotFire) {
  EXPECT_TRUE(run_faulty({"call: execute, malformed: null_result"}, "mode: sync").fired.empty());
  EXPECT_TRUE(run_faulty({"call: execute, malformed: bad_shapes"}, "mode: fenced").fired.empty());
}

TEST(Effects, BadTimingShowsInTheQueryOfACleanFence) {
  DriverBench bench(faulty_npu({"call: fence, malformed: bad_timing"}));
  const auto prepared = bench.prepare(bench.model("bias"));
  Arguments arguments = bias_arguments();
  const FencedLaunch launch = bench.launch(*prepared, arguments).value;
  bench.loop.run();
  EXPECT_EQ(launch.fence->state(), Fence::State::kSignalled);
  EXPECT_GT(launch.query().value.fenced.on_hardware, launch.query().value.fenced.in_driver);
}

TEST(Effects, ASecondReplyComesAndIsIgnored) {
  DriverBench bench(faulty_npu({"call: wait, malformed: double_reply"}));
  EXPECT_EQ(bench.await<Nothing>([&](auto reply) { return bench.driver->wait(reply); }).status,
            DriverStatus::kNone);
  EXPECT_EQ(bench.replies, 2);
  for (const Call call : kCallsOfBusyStream) {
    if (call == Call::kFence) continue;
    EXPECT_EQ(run_busy(call, "malformed: double_reply").results(), (Words{"ok", "ok"})) << name_of(call);
  }
}

TEST(Fail, AnswersAtOnceInEveryModeWithoutReachingTheDevice) {
  for (const std::string& mode : kModes) {
    const EventLog log =
        run_faulty({"call: execute, nth: 2, fail: GENERAL_FAILURE"}, "count: 3, mode: " + mode);
    EXPECT_EQ(log.results(), (Words{"ok", "fallback", "ok"})) << mode;
    EXPECT_EQ(log.latencies_ms(), (Ms{1, 5, 1})) << mode;
    EXPECT_EQ(log.steps.size(), 3) << mode;
  }
}

TEST(Fail, InsufficientSizeComesWithItsShapes) {
  EXPECT_EQ(run_faulty({"call: execute, fail: OUTPUT_INSUFFICIENT_SIZE"}, "count: 1").results(),
            Words{"OUTPUT_INSUFFICIENT_SIZE"});
}

TEST(Fail, AfterALaunchHasNoFallback) {
  const EventLog log =
      run_faulty({"call: fence, nth: 2, fail: MISSED_DEADLINE_TRANSIENT"}, "count: 3, mode: fenced");
  EXPECT_EQ(log.results(), (Words{"ok", "MISSED_DEADLINE_TRANSIENT", "ok"}));
  EXPECT_EQ(log.latencies_ms(), (Ms{1, 1, 1}));
}

TEST(Fail, AtConnectLeavesTheDeviceOut) {
  EXPECT_EQ(run_faulty({"call: connect, fail: DEVICE_UNAVAILABLE"}, "count: 1").latencies_ms(), Ms{5});
}

TEST(Delay, DelaysTheReplyButFreesTheSlot) {
  const EventLog log =
      run_faulty({"call: execute, nth: 1, delay: 10ms"}, "mode: async, count: 2, every: 2ms");
  EXPECT_EQ(log.latencies_ms(), (Ms{1, 11}));
}

TEST(Hang, BlocksStepsThatAreAlreadyWaiting) {
  for (const std::string call : {"execute", "fence"}) {
    const EventLog log =
        run_faulty({"nth: 2, hang: forever, call: " + call}, "mode: fenced, count: 7, every: 100us");
    EXPECT_EQ(log.results(), Words{"ok"}) << call;
    EXPECT_THAT(
        log.end.hang,
        Contains("npu: execution 2 of app has hung in its only slot since 1.00 ms; waiting for a slot: "
                 "execution 3 of app, execution 4 of app, execution 5 of app and 2 more"));
  }
}

TEST(Hang, LeavesOtherSlotsWorking) {
  const EventLog log =
      run_faulty({"call: execute, nth: 1, hang: forever"}, "mode: async, count: 3, every: 1ms", "slots: 2");
  EXPECT_EQ(log.results(), (Words{"ok", "ok"}));
  EXPECT_EQ(log.stuck(), 1);
}

TEST(Hang, IsEndedByAWatchdog) {
  for (const std::string call : {"execute", "fence"}) {
    const EventLog log =
        run_faulty({"nth: 1, hang: forever, call: " + call}, "mode: fenced, count: 2, devices: [npu]",
                   "watchdog: {after: 20ms, reset: 30ms}");
    EXPECT_EQ(log.results(), (Words{"OP_FAILED", "ok"})) << call;
    EXPECT_EQ(log.latencies_ms(), (Ms{20, 31})) << call;
  }
}

TEST(Hang, DoesNotKeepAWaitingStepPastItsTimeout) {
  const EventLog log = run_faulty({"call: execute, nth: 1, hang: forever"},
                                  "mode: async, count: 2, every: 1ms, devices: [npu], timeout: 9ms");
  EXPECT_EQ(log.results(), Words{"MISSED_DEADLINE_TRANSIENT"});
  EXPECT_EQ(log.latencies_ms(), Ms{9});
}

TEST(Crash, EndsWorkInProgressAndKillsEarlierObjects) {
  for (const std::string& mode : kModes) {
    const EventLog log =
        run_logged(faulty_npu({"call: execute, nth: 2, crash: {restart: 20ms}"}) + R"(workload:
  - {name: bystander, model: add, devices: [npu]}
  - {name: app, model: add, start: 500us, count: 2, every: 100ms, mode: )" +
                   mode + R"(}
  - {name: latecomer, model: add, start: 1s})");
    EXPECT_EQ(log.results(), (Words{"DEAD_OBJECT", "fallback", "fallback", "ok"})) << mode;
    EXPECT_EQ(log.latencies_ms(), (Ms{0.5, 5, 5, 1})) << mode;
    ASSERT_EQ(log.incident_kinds(), (Words{"died", "restarted"}));
    EXPECT_EQ(log.incidents[1].ms, 20.5);
  }
}

TEST(Crash, WithAnInstantRestartLetsThePreparationBeRepeated) {
  const EventLog log = run_faulty({"call: prepare, nth: 1, crash: {restart: 0ms}"}, "devices: [npu]");
  EXPECT_EQ(log.answers(Call::kPrepare), (Words{"DEAD_OBJECT", "NONE"}));
  EXPECT_EQ(log.results(), Words{"ok"});
}

TEST(Crash, TheDriverIsDownUntilItRestartsAndDeadUntilConnected) {
  DriverBench bench(faulty_npu({"call: wait, nth: 1, crash: {restart: 20ms, version: '2'}"}));
  const auto wait = [&] {
    return bench.await<Nothing>([&](auto reply) { return bench.driver->wait(reply); }).status;
  };
  const auto buffer = bench.allocate(kFourFloats).value;
  EXPECT_EQ(wait(), DriverStatus::kDeadObject);
  EXPECT_EQ(bench.deaths, 1);
  EXPECT_EQ(bench.now_ms(), 0) << "a restart that nobody waits for stretched the run";
  EXPECT_EQ(bench.connect().status, DriverStatus::kDeadObject);

  double running_at = 0;
  bench.driver->when_running([&] { running_at = bench.now_ms(); });
  bench.loop.run();
  EXPECT_EQ(running_at, 20);
  EXPECT_EQ(wait(), DriverStatus::kDeadObject);
  EXPECT_EQ(bench.connect().value.version, "2");
  EXPECT_EQ(wait(), DriverStatus::kNone);
  EXPECT_EQ(bench.write(*buffer, f32({1, 4}, {1, 2, 3, 4})), DriverStatus::kDeadObject);
}

TEST(Crash, DropsADelayedReplyAndFreesAHungSlot) {
  const EventLog log =
      run_logged(faulty_npu({"call: execute, nth: 1, delay: 50ms", "call: execute, nth: 2, hang: forever",
                             "call: execute, nth: 3, crash: {restart: 1ms}"}) +
                 "workload: [{name: a, model: add, mode: fenced, count: 3, every: 2ms, devices: [npu]}, "
                 "{name: b, model: add, start: 10ms}]");
  EXPECT_EQ(log.results(), (Words{"DEAD_OBJECT", "DEAD_OBJECT", "DEAD_OBJECT", "ok"}));
  EXPECT_EQ(log.latencies_ms(), (Ms{4, 2, 0, 1}));
}

// Whatever the faults are, every execution is accounted for, and only `corrupt` gives wrong values.
TEST(Effects, AnyMixEndsAndNeverChangesAnAnswer) {
  const Words effects{"fail: GENERAL_FAILURE", "fail: DEAD_OBJECT", "crash: {restart: 0ms}",
                      "crash: {restart: 3ms}", "hang: forever",     "delay: 2ms",
                      "malformed: bad_status"};
  Random random(1, "test", "mix");
  const auto any = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  for (int round = 0; round < 300; ++round) {
    Words faults;
    for (int fault = 0; fault < 4; ++fault) {
      faults.push_back(
          fmt::format("call: {}, probability: 0.1, {}", name_of(any(kCallsOfBusyStream)), any(effects)));
    }
    std::string text =
        faulty_npu(faults, any(Words{"slots: 2, queue: 1", "watchdog: {after: 5ms, reset: 2ms}",
                                     "supports: {operations: [ADD]}"}));
    text += fmt::format("seed: {}\nties: {}\nworkload:\n", round, any(Words{"in_order", "shuffled"}));
    for (int stream = 0; stream < 3; ++stream) {
      text += fmt::format("  - {{name: s{}, model: pair, count: 12, every: 1ms, mode: {}, {}}}\n", stream,
                          any(kModes),
                          any(Words{"memory: device", "restart_every: 4", "devices: [npu], timeout: 3ms",
                                    "on_error: {retry: 1, recompile: true}"}));
    }
    const EventLog log = run_logged(text);
    ASSERT_EQ(log.executions.size() + log.stuck(), 36) << text;
    ASSERT_THAT(log.results(), ::testing::Not(Contains("wrong"))) << text;
    ASSERT_TRUE(log.stuck() == 0 || text.find("hang") != std::string::npos) << text;
  }
}

TEST(Effects, ALaterStageDoesNotRetryAfterAFailedFence) {
  const EventLog log = run_logged(faulty_npu({"call: fence, nth: 1, fail: GENERAL_FAILURE"}) + R"(
workload:
  - {name: lead, model: add, mode: fenced, count: 2, every: 1s}
  - {name: follow, model: add, mode: fenced, after: lead, on_error: {retry: 3, devices: [cpu]}}
)");
  EXPECT_EQ(log.results(), (Words{"OP_FAILED", "OP_FAILED", "ok", "ok"}));
  for (const ExecutionEnded& ended : log.executions) EXPECT_EQ(ended.retries, 0);
  EXPECT_EQ(log.compile_ms.size(), 2);
}

TEST(Effects, ABurstReportsATransportFailureAtTheLaunch) {
  DriverBench bench(faulty_npu({"fail: TRANSPORT_FAILURE"}));
  const auto prepared = bench.prepare(bench.model("bias"));
  const int replies = bench.replies;
  Arguments arguments = bias_arguments();
  EXPECT_EQ(bench.execute(*prepared->create_burst().value, arguments).status,
            DriverStatus::kTransportFailure);
  EXPECT_EQ(bench.replies, replies);
}

}  // namespace
}  // namespace nnemu::test
