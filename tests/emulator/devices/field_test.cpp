#include <cmath>

#include "emulator/simulation/devices/timing/weight_cache.h"
#include "tests/support/driver_bench.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;

TEST(WakeUp, HappensAtTheStartAndAfterEachLongGap) {
  const auto paced = [](const std::string& every) {
    return run_logged(
               "devices: [{name: npu, latency: {wake_up: {after_idle: 10ms, takes: 5ms}, operations: {ADD: "
               "1ms}}}]\n"
               "workload: [{name: a, model: add, count: 3, every: " +
               every + "}]")
        .latencies_ms();
  };
  EXPECT_EQ(paced("10ms"), (Ms{6, 1, 1}));
  EXPECT_EQ(paced("20ms"), (Ms{6, 6, 6}));
}

TEST(WakeUp, ASecondSlotWaitsForTheRestOfIt) {
  const EventLog log = run_logged(R"(
devices: [{name: npu, slots: 2, latency: {wake_up: {after_idle: 10ms, takes: 5ms}, operations: {ADD: 1ms}}}]
workload: [{name: a, model: add}, {name: b, model: add, start: 2ms}])");
  EXPECT_EQ(log.latencies_ms(), (Ms{6, 4}));
}

TEST(Heat, ThrottlesInStepsAndRecovers) {
  // Under full load heat passes 0.5 at 69.3 ms, and 0.75 at 138.6 ms.
  const EventLog log = run_logged(R"(
devices:
  - name: npu
    latency: {operations: {ADD: 20ms}}
    heat: {time_constant: 100ms, throttle: [{above: 0.5, slowdown: 1.5}, {above: 0.75, slowdown: 2}]}
workload: [{name: hot, model: add, count: 8}, {name: rested, model: add, start: 1s}])");
  EXPECT_EQ(log.latencies_ms(), (Ms{20, 20, 20, 20, 30, 30, 40, 40, 20}));
  EXPECT_NEAR(log.steps[4].heat, 1 - std::exp(-0.8), 1e-12);
  ASSERT_EQ(log.incident_kinds(), (Words{"throttled", "throttled"}));
  EXPECT_EQ((Ms{log.incidents[0].ms, log.incidents[1].ms}), (Ms{80, 140}));
}

TEST(Energy, IsActiveAndIdlePowerOverTime) {
  const EventLog log = run_logged(R"(
devices: [{name: npu, power: {active: 2 W, idle: 0.5 W}, latency: {operations: {ADD: 1s}}}]
workload: [{name: a, model: add, count: 2, every: 5s}])");
  EXPECT_DOUBLE_EQ(*log.end.devices[0].energy_joules, 2 * 2 + 4 * 0.5);
  EXPECT_FALSE(log.end.devices[1].energy_joules);
}

TEST(WeightMemory, EvictsTheLeastRecentlyUsed) {
  WeightCache cache({Bytes{100}, ByteRate{1000}});
  const char owners[3] = {};
  const auto load = [&](int owner) { return cache.load(&owners[owner], Bytes{40}); };
  EXPECT_EQ(load(0), 40ms);
  EXPECT_EQ(load(1), 40ms);
  EXPECT_EQ(load(0), 0ms);
  EXPECT_EQ(load(2), 40ms);
  EXPECT_EQ(load(0), 0ms);
  EXPECT_EQ(load(1), 40ms);
}

TEST(WeightMemory, ModelsThatDoNotFitTogetherReloadAndOneTooLargeStreams) {
  const auto with_size = [](const std::string& size, const std::string& second) {
    return run_logged(
               "devices: [{name: npu, latency: {operations: {ADD: 1ms}}, weight_memory: {reload: 1 KB/s, "
               "size: " +
               size + "}}]\nworkload: [{name: a, model: bias, count: 2, every: 100ms}" + second + "]")
        .latencies_ms();
  };
  const std::string second = ", {name: b, model: bias, count: 2, every: 100ms, start: 50ms}";
  EXPECT_EQ(with_size("32 B", second), (Ms{17, 17, 1, 1}));
  EXPECT_EQ(with_size("31 B", second), (Ms{17, 17, 17, 17}));
  EXPECT_EQ(with_size("10 B", ""), (Ms{17, 7}));
}

TEST(Resources, AShortageEndsWhenAClientFreesSomething) {
  DriverBench bench("devices: [{name: npu, resources: {memory: 40 B}}]");
  auto prepared = bench.prepare(bench.model("bias"));
  const auto buffer = bench.allocate(kFourFloats);
  EXPECT_EQ(bench.allocate(kFourFloats).status, DriverStatus::kResourceExhaustedTransient);
  EXPECT_EQ(bench.log.incidents.at(0).detail,
            "it needs 16 B of its 40 B, but clients hold 32 B and it has leaked 0 B");
  EXPECT_EQ(bench.hardware->totals().live_objects, 2);
  prepared.reset();
  EXPECT_EQ(bench.allocate(kFourFloats).status, DriverStatus::kNone);
  EXPECT_EQ(bench.hardware->totals().peak_memory_bytes, 32);
}

TEST(Resources, LeakedHandlesAreLostUntilTheDriverRestarts) {
  DriverBench bench("devices: [{name: npu, resources: {handles: 4, leaks: {prepare: {handles: 1}}}}]");
  for (int cycle = 0; cycle < 3; ++cycle) EXPECT_TRUE(bench.prepare(bench.model("add")));
  EXPECT_EQ(bench.try_prepare({bench.model("add")}).status, DriverStatus::kResourceExhaustedPersistent);
  EXPECT_EQ(bench.hardware->totals().leaked_handles, 4);
  bench.hardware->kill();
  EXPECT_TRUE(bench.prepare(bench.model("add")));
}

TEST(Resources, ExecutionsLeakToo) {
  const EventLog log = run_logged(R"(
devices: [{name: npu, resources: {memory: 2 KiB, leaks: {execute: {memory: 1 KiB}}}}]
workload: [{name: a, model: add, count: 4}])");
  EXPECT_EQ(log.results(), (Words{"ok", "ok", "fallback", "fallback"}));
  EXPECT_EQ(log.end.devices[0].leaked_memory_bytes, 2048);
}

}  // namespace
}  // namespace nnemu::test
