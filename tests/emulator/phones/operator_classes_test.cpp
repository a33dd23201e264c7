#include <gmock/gmock.h>

#include <string>

#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"

namespace nnemu::test {
namespace {

// Returns the units of work that a device charges for a model. Classes that `latency` gives no speed are
// free.
double work_of(const std::string& model, const std::string& latency) {
  double work = 0;
  for (const char* stream : {"delegates: [npu]", "devices: [npu]"}) {
    const std::string text =
        "values: never\ndevices: [{name: npu, access: [nnapi, direct], latency: {compute: 1000 POPS, " +
        latency + "}}]\nmodels: {m: {outputs: [y], " + model + "}}\nworkload: [{" + stream + "}]";
    const auto time =
        static_cast<double>(record_run(load_scenario({text, "s.yaml"})).streams.at(0).latency.p50.count());
    EXPECT_TRUE(work == 0 || work == time) << "a driver takes " << time << ", and a delegate " << work;
    work = time;
  }
  return work;
}

TEST(OperatorClasses, TheRowsOfAMatrixProductFillATile) {
  const std::string product = R"(inputs: {x: {type: float32, shape: [10, 20]}},
    constants: {w: {type: float32, shape: [30, 20], values: 1}, b: {type: float32, shape: [30], values: 0}},
    operations: [{op: FULLY_CONNECTED, inputs: [x, w, b, 0], outputs: [y]}])";
  EXPECT_EQ(work_of(product, "tile: 4, class_rates: {matrix_product: 1 GOPS}"), 2 * 16 * 20 * 30);
}

TEST(OperatorClasses, PoolingAWholeImageIsAReduction) {
  const auto pool = [](const std::string& side) {
    return "inputs: {x: {type: float32, shape: [1, 6, 6, 5]}}, operations: [{op: AVERAGE_POOL_2D, inputs: "
           "[x, 2, " +
           side + ", " + side + ", " + side + ", " + side + ", 0], outputs: [y]}]";
  };
  const std::string speeds = "class_rates: {reduction: 1 GOPS, pooling: 10 GOPS}";
  EXPECT_EQ(work_of(pool("6"), speeds), 180);
  EXPECT_EQ(work_of(pool("3"), speeds), 18);
}

TEST(OperatorClasses, APatchEmbeddingPadsItsWholeWindowAndNotItsColours) {
  const std::string patches = R"(inputs: {x: {type: float32, shape: [1, 20, 20, 3]}},
    constants: {w: {type: float32, shape: [32, 10, 10, 3], values: 1}, b: {type: float32, shape: [32], values: 0}},
    operations: [{op: CONV_2D, inputs: [x, w, b, 2, 10, 10, 0], outputs: [y]}])";
  EXPECT_EQ(
      work_of(patches, "channel_multiple: 32, class_rates: {convolution: 1 GOPS, first_convolution: 1 MOPS}"),
      2 * 4 * 320 * 32);
}

}  // namespace
}  // namespace nnemu::test
