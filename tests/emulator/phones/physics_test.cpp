// Checks temperature, throttling, the battery and shared bandwidth against calculations by hand.

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <string>

#include "emulator/simulation/devices/timing/memory_bus.h"
#include "tests/emulator/phones/small_phone.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;

TEST(Temperature, FollowsTheTotalPowerOfAllDevices) {
  // Both devices work for 10 s, so the phone draws 4 + 2 + 1 W and heads for 20 + 7 * 3 = 41 C.
  const Report report = run_small_phone(R"(
base_power: 1 W
thermal: {ambient: 20 C, resistance: 3 C/W, time_constant: 5s}
workload: [{name: a, delegates: [npu], count: 1000}, {name: b, delegates: [gpu], count: 500}]
)");
  const ThermalReport& thermal = report.power.thermal.value();
  EXPECT_NEAR(thermal.peak_celsius, 41 - 21 * std::exp(-2), 1e-6);
  EXPECT_FALSE(thermal.throttled_after);
  EXPECT_GT(thermal.history.size(), 100);
  for (const auto& [time, celsius] : thermal.history)
    EXPECT_NEAR(celsius, 41 - 21 * std::exp(-seconds(time.time_since_epoch()) / 5), 1e-6);
}

TEST(Temperature, FallsWhileThePhoneIdles) {
  const Report report = run_small_phone(R"(
thermal: {ambient: 20 C, resistance: 5 C/W, time_constant: 5s}
workload: [{name: a, delegates: [npu], count: 500}, {name: b, delegates: [npu], start: 15s}]
)");
  const double peak = 20 * (1 - std::exp(-1));
  const double before_last_step = peak * std::exp(-2);
  const ThermalReport& thermal = report.power.thermal.value();
  EXPECT_NEAR(thermal.peak_celsius, 20 + peak, 1e-6);
  EXPECT_NEAR(thermal.final_celsius, 40 + (before_last_step - 20) * std::exp(-0.002), 1e-6);
}

TEST(Temperature, KeepsAShortHistoryOfAVeryLongRun) {
  const Report report = run_small_phone(R"(
thermal: {resistance: 5 C/W, time_constant: 1ns}
workload: [{delegates: [npu], start: 1000h}]
)");
  EXPECT_LE(report.power.thermal.value().history.size(), 400);
  EXPECT_DOUBLE_EQ(report.power.thermal.value().peak_celsius, 45);
}

constexpr const char* kThrottlesAt35 = R"(
thermal: {resistance: 5 C/W, time_constant: 10s, throttle: [{above: 35 C, slowdown: 2, power: 75%}]}
workload: [{name: app, delegates: [npu], count: 1000}]
)";

TEST(Throttling, LowersSpeedAndPowerFromTheThresholdOn) {
  // At 4 W the phone heads for 45 C, and passes 35 C after 10 ln 2 = 6.93 s, during step 694. At 3 W it heads
  // for 40 C, so the other 306 steps are all throttled.
  const Report report = run_small_phone(kThrottlesAt35);
  const ThermalReport& thermal = report.power.thermal.value();
  EXPECT_NEAR(seconds(thermal.throttled_after.value()), 10 * std::log(2), 1e-6);
  EXPECT_EQ(report.virtual_time, 694 * 10ms + 306 * 20ms);
  EXPECT_NEAR(report.power.energy_joules.value(), 6.94 * 4 + 6.12 * 3, 1e-6);
  EXPECT_NEAR(report.streams[0].energy_joules.value(), 6.94 * 4 + 6.12 * 3, 1e-6);
  EXPECT_NEAR(thermal.peak_celsius, 40 - (20 * std::exp(-0.694) - 5) * std::exp(-0.612), 1e-6);
  EXPECT_EQ(report.devices[0].incidents.at(0).count, 1);
}

TEST(Throttling, IsProjectedIfTheRunEndsFirst) {
  const Report report = run_small_phone(kThrottlesAt35, {{"workload.app.count", "10"}});
  EXPECT_FALSE(report.power.thermal.value().throttled_after);
  EXPECT_NEAR(seconds(report.power.thermal.value().projected_throttling.value()), 10 * std::log(2), 1e-6);
  const Report cool = run_small_phone(kThrottlesAt35, {{"thermal.ambient", "-5 C"}});
  EXPECT_FALSE(cool.power.thermal.value().projected_throttling);
}

TEST(Throttling, HoldsThePhoneAtAThresholdThatItsLowerPowerCannotSustain) {
  // 35 C needs a mean of 2 W, which is 4 W for a third of the time and 1 W for the rest. The speed is then
  // 1/3 + 2/3 * 1/2 = 2/3 of the full one.
  const Report report =
      run_small_phone(kThrottlesAt35, {{"thermal.start", "35 C"}, {"thermal.throttle.0.power", "25%"}});
  EXPECT_NEAR(seconds(report.streams[0].latency.mean), 0.015, 1e-4);
  EXPECT_NEAR(report.power.thermal.value().peak_celsius, 35, 0.02);
}

TEST(Throttling, SlowsADeviceThatAnotherHasHeatedAndMultipliesItsOwnHeat) {
  const std::string other = "{name: late, delegates: [gpu], start: 9s, count: 2}";
  EXPECT_EQ(run_small_phone(kThrottlesAt35, {{"workload.1", other}}).streams[1].latency.max, 40ms);
  const Report both = run_small_phone(
      kThrottlesAt35, {{"workload.1", other},
                       {"devices.gpu.heat", "{time_constant: 1ms, throttle: [{above: 0.5, slowdown: 3}]}"}});
  EXPECT_EQ(both.streams[1].latency.max, 120ms);
}

TEST(Battery, DrainsAtTheMeanPowerOnceTheWorkHasBegun) {
  // After 5 s of compiling at 0.5 W, 100 steps take 1 s at 4.5 W.
  const std::string app = "base_power: 500 mW\nworkload: [{delegates: [npu], count: 100}]";
  const Report report = run_small_phone(app, {{"battery", "15 Wh"}, {"devices.npu.latency.prepare", "5s"}});
  EXPECT_NEAR(report.power.energy_joules.value(), 7, 1e-9);
  EXPECT_NEAR(report.power.mean_watts.value(), 4.5, 1e-9);
  EXPECT_NEAR(report.power.battery.value().used, 7.0 / (15 * 3600), 1e-12);
  EXPECT_NEAR(report.power.battery.value().drain_per_hour, 4.5 / 15, 1e-9);
  EXPECT_NEAR(run_small_phone(app, {{"battery", "4000 mAh"}}).power.battery.value().drain_per_hour,
              4.5 / 15.4, 1e-9);
}

TEST(Battery, IsNotReportedIfAWorkingDeviceHasNoPower) {
  const Report report =
      run_small_phone("battery: 15 Wh\nworkload: [{delegates: [npu]}]", {{"devices.npu.power", "null"}});
  EXPECT_FALSE(report.power.energy_joules);
  EXPECT_FALSE(report.power.battery);
}

constexpr const char* kTwoAtOnce = R"(
memory_bandwidth: 120 MB/s
workload: [{name: a, delegates: [npu]}, {name: b, delegates: [gpu]}]
)";

TEST(MemoryBandwidth, SlowsStepsOnlyWhileTheirDemandsExceedIt) {
  // They ask for 100 + 50 MB/s, so both run 1.25 times slower until `a` ends at 12.5 ms. Then `b` has 10 ms
  // left.
  const Report report = run_small_phone(kTwoAtOnce);
  EXPECT_EQ(report.streams[0].latency.max, 12500us);
  EXPECT_EQ(report.streams[1].latency.max, 22500us);
  EXPECT_EQ(report.streams[1].time.memory_wait, 2500us);
  EXPECT_EQ(report.virtual_time, 22500us);
  EXPECT_EQ(run_small_phone(kTwoAtOnce, {{"memory_bandwidth", "150 MB/s"}}).virtual_time, 20ms);
}

TEST(MemoryBandwidth, SlowsAStepThatIsAlreadyRunning) {
  // `a` has 4 ms left when `b` starts, and these take 5 ms.
  const Report report = run_small_phone(kTwoAtOnce, {{"workload.b.start", "6ms"}});
  EXPECT_EQ(report.streams[0].latency.max, 11ms);
  EXPECT_EQ(report.streams[1].latency.max, 21ms);
}

TEST(MemoryBandwidth, NeverSlowsAStepThatRunsAlone) {
  const Report report =
      run_small_phone("memory_bandwidth: 1 MB/s\nworkload: [{delegates: [npu], count: 20}]");
  EXPECT_EQ(report.streams[0].latency.max, 10ms);
}

TEST(MemoryBandwidth, CountsTowardsTheWatchdogAndTheTimeout) {
  const Report reset = run_small_phone(kTwoAtOnce, {{"devices.npu.watchdog", "{after: 11ms}"}});
  EXPECT_EQ(reset.streams[0].failed, 1);
  // By 11 ms, `b` has done 8.8 ms of its work.
  EXPECT_EQ(reset.streams[1].latency.max, 22200us);

  const Report late = run_small_phone(
      kTwoAtOnce,
      {{"devices.npu.access", "nnapi"}, {"workload.a", "{name: a, devices: [npu], timeout: 11ms}"}});
  EXPECT_EQ(late.streams[0].failure_causes.at(0).status, ResultCode::kMissedDeadlineTransient);
  EXPECT_EQ(late.streams[1].latency.max, 22200us);
}

TEST(MemoryBandwidth, TakesTheirBytesOverTheBandwidthToFinishStepsThatEachSaturateIt) {
  std::mt19937 random(3);
  for (int round = 0; round < 50; ++round) {
    MemoryBus bus({1e9});
    Duration users[8] = {};
    Duration total{};
    for (Duration& alone : users) {
      alone = Duration(1 + random() % 100'000);
      total += alone;
      bus.join(&alone, Time(), alone, static_cast<double>(alone.count()));
    }
    EXPECT_EQ(bus.remaining(std::ranges::max_element(users), Time(total / 2)), total - total / 2);
  }
}

}  // namespace
}  // namespace nnemu::test
