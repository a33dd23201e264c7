#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "emulator/simulation/devices/timing/familiarity.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "tests/support/driver_bench.h"

namespace nnemu::test {
namespace {

// A 1 by 1 convolution from 3 to 5 channels on 6 by 6 pixels, then a ReLU, a tanh and a reshape. The
// convolution has 1,080 units of work, 432 bytes of input and 80 bytes of constants. Each result has 180
// elements, which are 720 bytes.
constexpr std::string_view kNetwork = R"(
values: never
models:
  net:
    inputs: {x: {type: float32, shape: [1, 6, 6, 3]}}
    constants:
      w: {type: float32, shape: [5, 1, 1, 3], values: 1}
      b: {type: float32, shape: [5], values: 0}
    operations:
      - {op: CONV_2D, inputs: [x, w, b, 2, 1, 1, 0], outputs: [c]}
      - {op: RELU, inputs: [c], outputs: [r]}
      - {op: TANH, inputs: [r], outputs: [t]}
      - {op: RESHAPE, inputs: [t, [180]], outputs: [y]}
    outputs: [y]
)";

constexpr std::string_view kFreeCompute = "compute: 1000 POPS, ";

EventLog run_network(const std::string& text) {
  return run_logged(load_scenario({std::string(kNetwork) + text, "test.yaml"}));
}

// Runs each case on a direct device, and on an NNAPI driver.
class KernelTime : public testing::TestWithParam<const char*> {
 protected:
  static double milliseconds(const std::string& latency) {
    const Ms times = run_network("devices: [{name: npu, access: [nnapi, direct], latency: {" + latency +
                                 "}}]\nworkload: [{model: net, " + GetParam() + "}]")
                         .latencies_ms();
    return times.at(0);
  }
};

INSTANTIATE_TEST_SUITE_P(Routes, KernelTime, testing::Values("delegates: [npu]", "framework: nnapi"));

TEST_P(KernelTime, SpreadVariesTheTimeAroundItsMedian) {
  const double steady = milliseconds("compute: 1 MOPS");
  Ms times =
      run_network(
          std::string(
              "devices: [{name: npu, access: [nnapi, direct], latency: {compute: 1 MOPS, spread: 20%}}]\n") +
          "workload: [{model: net, count: 1000, " + GetParam() + "}]")
          .latencies_ms();
  std::ranges::sort(times);
  EXPECT_NEAR(times.at(500) / steady, 1, 0.03);
  // 84% of a normal distribution lies below one standard deviation.
  EXPECT_NEAR(times.at(841) / steady, std::exp(0.2), 0.04);
}

TEST_P(KernelTime, FusedOperationsPayOneOverheadAndKeepTheirTensorsOnTheChip) {
  EXPECT_EQ(milliseconds(std::string(kFreeCompute) + "per_operation: 1ms"), 4);
  EXPECT_EQ(milliseconds(std::string(kFreeCompute) + "per_operation: 1ms, fusion: true"), 1);
  EXPECT_EQ(milliseconds(std::string(kFreeCompute) + "memory: 1 MB/s, fusion: true"), 1.152);
  EXPECT_EQ(milliseconds("compute: 1 MOPS, fusion: true"), 1.26);
}

TEST_P(KernelTime, AListedOperationSplitsAKernel) {
  EXPECT_EQ(
      milliseconds(std::string(kFreeCompute) + "per_operation: 1ms, fusion: true, operations: {RELU: 5ms}"),
      7);
}

TEST_P(KernelTime, TheMostSpecificSpeedApplies) {
  const std::string device = "fusion: true, compute: 1 MOPS, ";
  EXPECT_EQ(milliseconds(device + "class_rates: {convolution: 2 MOPS}"), 0.72);
  EXPECT_EQ(milliseconds(device + "class_rates: {convolution: 2 MOPS, pointwise_convolution: 4 MOPS}"), 0.45);
  EXPECT_EQ(milliseconds(device + "class_rates: {convolution: {int8: 2 MOPS}}"), 1.26);
  EXPECT_EQ(milliseconds(device + "class_rates: {transcendental: 9 MOPS}, operator_rates: {TANH: 2 MOPS}"),
            1.17);
  EXPECT_EQ(milliseconds(device + "operator_rates: {RELU: 1 MOPS}"), 1.44);
  EXPECT_EQ(milliseconds(device + "class_rates: {convolution: 2 MOPS}, speedup: 2"), 0.36);
}

TEST_P(KernelTime, Float32CanBeTimedAsFloat16) {
  const std::string device = "fusion: true, float32_as_float16: true, ";
  EXPECT_EQ(milliseconds(device + "compute: {default: 1 MOPS, float16: 2 MOPS}"), 0.63);
  EXPECT_EQ(milliseconds(device + std::string(kFreeCompute) + "memory: 1 MB/s, weights: 1 MB/s"), 0.616);
}

TEST_P(KernelTime, ChannelsAndTilesArePadded) {
  // The convolution and the tanh have 8 output channels. Only a device with tiles pads 3 input channels,
  // to 4.
  EXPECT_EQ(milliseconds("fusion: true, compute: 1 MOPS, channel_multiple: 8"),
            (2 * 36 * 3 * 8 + 36 * 8) / 1e3);
  EXPECT_EQ(milliseconds("fusion: true, compute: 1 MOPS, tile: 4"), (2 * 64 * 3 * 5 + 180) / 1e3);
  EXPECT_EQ(milliseconds("fusion: true, compute: 1 MOPS, channel_multiple: 8, tile: 4"),
            (2 * 64 * 4 * 8 + 36 * 8) / 1e3);
}

TEST_P(KernelTime, OverlapHidesPartOfTheShorterSide) {
  EXPECT_EQ(milliseconds("fusion: true, compute: 1 MOPS, weights: 100 KB/s, overlap: 75%"), 1.46);
  EXPECT_EQ(milliseconds("fusion: true, compute: 1 MOPS, weights: 10 KB/s, overlap: 100%"), 8);
}

TEST_P(KernelTime, ActivationsBeyondTheOnChipMemorySpill) {
  const std::string device =
      std::string(kFreeCompute) + "fusion: true, activation_memory: {spill: 1 MB/s, size: ";
  EXPECT_EQ(milliseconds(device + "152 B}"), 1);
  EXPECT_LT(milliseconds(device + "1152 B}"), 1e-5);
}

TEST(KernelTimes, FusionStopsAtTheEdgeOfAPartition) {
  const EventLog log = run_network(R"(
cpu: {latency: {compute: 1000 POPS, per_operation: 10ms, fusion: true}}
devices: [{name: npu, access: direct, supports: {except: [RELU]},
           latency: {compute: 1000 POPS, per_operation: 1ms, fusion: true}}]
workload: [{model: net, delegates: [{device: npu, max_partitions: 0, min_nodes: 1}]}])");
  EXPECT_EQ(log.latencies_ms(), Ms{12});
}

TEST(KernelTimes, ChangingAnExecutionTermRemovesTheAccuracy) {
  const auto keeps_accuracy = [](const std::string& change) {
    return scenario_from(
               "devices: [{name: d, access: direct, latency: {accuracy: {low: 0.5, high: 2}}, "
               "framework_latency: {" +
               change + "}}]")
        .devices[0]
        .framework_latency->accuracy.has_value();
  };
  EXPECT_TRUE(keeps_accuracy("prepare: 1s"));
  EXPECT_FALSE(keeps_accuracy("memory: 1 GB/s"));
  EXPECT_TRUE(keeps_accuracy("memory: 1 GB/s, accuracy: {high: 3}"));
  EXPECT_THROW(keeps_accuracy("accuracy: {low: 3}"), InputError);
}

TEST(KernelTimes, AStepIsUnlikeTheFittedModelsIfMuchOfItWasNeverMeasured) {
  const Accuracy accuracy{.precisions = {ModelPrecision::kFloat32},
                          .classes = {OperatorClass::kConvolution},
                          .longest = Duration(100)};
  const auto unlike = [&](const OperationTime& node) {
    const OperationTime step[] = {{.compute = 80, .kind = OperatorClass::kConvolution}, node};
    return unlike_fitted(accuracy, step);
  };
  EXPECT_EQ(unlike({.compute = 20, .kind = OperatorClass::kSoftmax}), "");
  EXPECT_THAT(unlike({.compute = 80, .kind = OperatorClass::kSoftmax}), testing::HasSubstr("softmax"));
  EXPECT_THAT(
      unlike({.compute = 80, .kind = OperatorClass::kConvolution, .precision = ModelPrecision::kInt8}),
      testing::HasSubstr("int8"));
  EXPECT_NE(unlike({.compute = 800, .kind = OperatorClass::kConvolution}), "");
}

}  // namespace
}  // namespace nnemu::test
