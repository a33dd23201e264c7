#include <set>

#include "emulator/simulation/devices/timing/latency_model.h"
#include "tests/support/driver_bench.h"

namespace nnemu::test {
namespace {

// Runs one stream of one model on one device.
EventLog run_with_latency(const std::string& latency, const std::string& stream = "model: add") {
  return run_logged("devices: [{name: npu, latency: {" + latency + "}}]\nworkload: [{name: app, " + stream +
                    "}]");
}

TEST(Latency, AStepsTimeIsTheSumOfItsParts) {
  const EventLog log = run_with_latency("dispatch: 100us, transfer: 4 MB/s, operations: {ADD: 2ms}");
  EXPECT_EQ(log.latencies_ms(), Ms{4.1});
  const StepRan& step = log.steps.at(0);
  EXPECT_EQ((Ms{in_ms(step.phases.dispatch), in_ms(step.phases.transfer_in), in_ms(step.phases.compute),
                in_ms(step.phases.transfer_out)}),
            (Ms{0.1, 1, 2, 1}));
  EXPECT_EQ(in_ms(log.end.time), 4.1);
}

TEST(Latency, AnUnlistedOperationSumsItsTerms) {
  // The operation has 4 units of work, 32 bytes of activations and 16 bytes of constants.
  const EventLog log = run_with_latency(
      "per_operation: 1ms, compute: 0.002 MFLOPS, memory: 8 KB/s, weights: 2 KB/s", "model: bias");
  EXPECT_EQ(log.latencies_ms(), Ms{1 + 2 + 4 + 8});
}

TEST(Latency, AListedOperationTakesItsTimeAlone) {
  const EventLog log =
      run_with_latency("per_operation: 1ms, compute: 1 MFLOPS, operations: {TANH: 5ms}", "model: pair");
  EXPECT_EQ(log.latencies_ms(), Ms{1 + 1 + 5});
}

TEST(Latency, ComputeDefaultsToTheCpusRateOverTheReportedTime) {
  const EventLog log = run_logged(R"(
cpu: {latency: {compute: 1 MFLOPS}}
devices: [{name: npu, performance: {default: {time: 0.25, power: 1}}}]
workload: [{name: fast, model: add}, {name: slow, model: add, devices: [nnapi-reference]}])");
  EXPECT_EQ(log.latencies_ms(), (Ms{0.25, 1}));
}

TEST(Latency, TheRateDependsOnTypeAndRelaxation) {
  const Scenario scenario = scenario_from(
      "devices: [{name: npu, latency: {compute: {default: 1 GFLOPS, quant8_asymm: 4 GFLOPS, relaxed: 2 "
      "GFLOPS}}}]");
  const LatencyModel latency(scenario.devices[0], scenario.cpu);
  EXPECT_EQ(latency.compute_rate(OperandCode::kTensorFloat32, false).per_second, 1e9);
  EXPECT_EQ(latency.compute_rate(OperandCode::kTensorFloat32, true).per_second, 2e9);
  EXPECT_EQ(latency.compute_rate(OperandCode::kTensorQuant8Asymm, true).per_second, 4e9);
}

TEST(Latency, TheSmallestStepMovesTheClock) {
  EXPECT_EQ(run_with_latency("compute: 4 TOPS", "model: bias").latencies_ms(), Ms{1e-6});
}

TEST(Latency, EachOperationDrawsItsOwnTime) {
  const Ms latencies =
      run_with_latency("operations: {ADD: &t {samples: [1ms, 2ms]}, TANH: *t}", "model: pair, count: 100")
          .latencies_ms();
  EXPECT_EQ(std::set(latencies.begin(), latencies.end()), (std::set<double>{2, 3, 4}));
}

TEST(Latency, ABurstHasItsOwnDispatch) {
  const std::string latency = "dispatch: 3ms, burst_dispatch: 1ms, operations: {ADD: 1ms}";
  EXPECT_EQ(run_with_latency(latency, "model: add, mode: burst").latencies_ms(), Ms{2});
  EXPECT_EQ(run_with_latency(latency, "model: add, mode: fenced").latencies_ms(), Ms{4});
}

TEST(Latency, DataOnTheDeviceNeedsNoTransfer) {
  const EventLog log =
      run_with_latency("transfer: 4 MB/s, operations: {ADD: 2ms}", "model: add, memory: device, count: 2");
  EXPECT_EQ(log.results(), (Words{"ok", "ok"}));
  EXPECT_EQ(log.latencies_ms().back(), 2);
}

TEST(Latency, CompilingGrowsWithTheModel) {
  const std::string latency =
      "prepare: 10ms, prepare_per_operation: 3ms, prepare_weights: 2 KB/s, operations: {ADD: 1ms}";
  const EventLog early = run_with_latency(latency, "model: bias, count: 2");
  EXPECT_EQ(early.compile_ms, Ms{10 + 3 + 8});
  EXPECT_EQ(early.latencies_ms(), (Ms{1, 1}));

  const EventLog late = run_with_latency(latency + ", compile_at: first_execution", "model: bias, count: 2");
  EXPECT_EQ(late.compile_ms, Ms{0});
  EXPECT_EQ(late.latencies_ms(), (Ms{22, 1}));
}

TEST(Latency, DevicesHaveIndependentRandomNumbers) {
  const std::string npu = "{name: npu, latency: {dispatch: {exponential: {mean: 1ms}}}}";
  const std::string rest = "]\nworkload: [{name: app, model: add, count: 20, devices: [npu]}]";
  EXPECT_EQ(run_logged("devices: [" + npu + rest).latencies_ms(),
            run_logged("devices: [{name: gpu}, " + npu + rest).latencies_ms());
}

}  // namespace
}  // namespace nnemu::test
