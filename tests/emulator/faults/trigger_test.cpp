#include "tests/emulator/faults/faulty_run.h"

namespace nnemu::test {
namespace {

using Numbered = std::vector<std::uint64_t>;

// Returns which executions fail when one arrives every 10 ms.
Numbered failures(const Words& faults, int count = 10) {
  Numbered numbers;
  for (const ExecutionEnded& ended :
       run_faulty(faults, fmt::format("devices: [npu], every: 10ms, count: {}", count)).executions) {
    if (!ended.status.ok()) numbers.push_back(ended.origin.execution);
  }
  return numbers;
}

std::string failing(const std::string& trigger) { return "call: execute, fail: GENERAL_FAILURE, " + trigger; }

TEST(Triggers, EachPicksItsCalls) {
  EXPECT_EQ(failures({failing("nth: [7, 2]")}), (Numbered{2, 7}));
  EXPECT_EQ(failures({failing("every: 4")}), (Numbered{4, 8}));
  EXPECT_EQ(failures({failing("from: 20ms, until: 50ms")}), (Numbered{3, 4, 5}));
  EXPECT_EQ(failures({failing("times: 2")}), (Numbered{1, 2}));
}

TEST(Triggers, AllThatAreGivenMustHold) {
  EXPECT_EQ(failures({failing("every: 2, from: 25ms, times: 2")}), (Numbered{4, 6}));
}

TEST(Triggers, CallsAreCountedWhetherOrNotAFaultFires) {
  EXPECT_EQ(failures({failing("nth: 1"), failing("nth: 3"), "call: prepare, delay: 1ms"}), (Numbered{1, 3}));
}

TEST(Triggers, AFaultKeepsItsDrawsWhenAnotherIsAdded) {
  Numbered alone = failures({failing("probability: 0.25")}, 400);
  EXPECT_NEAR(alone.size(), 100, 35);
  // Among the first 50 calls, the new fault takes precedence on every call on which the old one would have
  // fired.
  Numbered both = failures({failing("times: 50"), failing("probability: 0.25")}, 400);
  for (Numbered* numbers : {&alone, &both})
    std::erase_if(*numbers, [](std::uint64_t number) { return number <= 50; });
  EXPECT_EQ(both, alone);
}

TEST(Triggers, IdenticalFaultsHaveDifferentRandomNumbers) {
  EXPECT_NEAR(failures({failing("probability: 0.5"), failing("probability: 0.5")}, 400).size(), 300, 35);
}

TEST(Triggers, MatchingLooksAtTheStep) {
  for (const std::string call : {"supported_operations", "prepare", "execute"}) {
    const EventLog log = run_logged(
        faulty_npu({"fail: GENERAL_FAILURE, matching: {operation: MUL, dimension: '> 999'}, call: " + call}) +
        "workload: [{name: a, model: add, devices: [npu]}, {name: b, model: mul, devices: [npu], start: "
        "1s}]");
    EXPECT_EQ(log.results(), (Words{"ok", call == "supported_operations" ? "BAD_DATA" : "OP_FAILED"}))
        << call;
    EXPECT_THAT(log.matches.at(0), ::testing::HasSubstr("(MUL")) << call;
  }
}

TEST(Triggers, DelaysAddUpAndOnlyTheFirstOtherEffectFires) {
  const EventLog log = run_faulty({"call: execute, delay: 2ms", "call: execute, fail: DEVICE_UNAVAILABLE",
                                   "call: execute, crash: {}", "call: execute, delay: 3ms"},
                                  "devices: [npu]");
  EXPECT_EQ(log.results(), Words{"UNAVAILABLE_DEVICE"});
  EXPECT_EQ(log.latencies_ms(), Ms{5});
  EXPECT_EQ(log.fired, (std::vector<std::size_t>{0, 1, 3}));
}

TEST(Triggers, ADeviceWithoutFaultsIsNotWrapped) {
  const DriverBench bench(
      "devices: [{name: npu}]\nfaults: [{device: nnapi-reference, call: execute, hang: forever}]");
  EXPECT_EQ(bench.driver, bench.hardware);
}

}  // namespace
}  // namespace nnemu::test
