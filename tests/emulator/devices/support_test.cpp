#include "emulator/simulation/devices/support/operation_matcher.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "tests/support/driver_bench.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using ::testing::HasSubstr;
using enum OperationCode;

DeviceSpec device_with(const std::string& keys) {
  return scenario_from("devices: [{name: npu, " + keys + "}]").devices[0];
}

// Returns why the first operation is unsupported, or an empty string.
std::string why_refused(const std::string& keys, const SharedModel& model) {
  const DeviceSpec device = device_with(keys);
  const std::optional<Refusal> refusal = refusals(device, *model).front();
  EXPECT_EQ(supported_by(device, *model)[0], !refusal);
  return refusal ? refusal->reason : "";
}

SharedModel one_operation(OperationCode code, OperandType type, std::vector<Graph::Input> parameters = {}) {
  Graph graph;
  parameters.insert(parameters.begin(), graph.input(std::move(type), "x"));
  return *graph.finish({graph.add(code, parameters)});
}

OperandType floats(Dimensions shape) { return {OperandCode::kTensorFloat32, std::move(shape)}; }

TEST(Support, NamesTheListAndTheLevel) {
  const SharedModel abs = one_operation(kAbs, floats({4}));
  EXPECT_EQ(why_refused("supports: {operations: [ABS]}", abs), "");
  EXPECT_EQ(why_refused("supports: {operations: [ADD]}", abs), "ABS is not in supports.operations");
  EXPECT_EQ(why_refused("feature_level: 3", abs), "");
  EXPECT_EQ(why_refused("feature_level: 2", abs), "it needs feature level 3, and npu has 2");
}

TEST(Support, AnExceptionNamesTheValueAndTheLimit) {
  const SharedModel abs = one_operation(kAbs, floats({1, 1, 2, 320, 4}));
  const auto except = [&](const std::string& pattern) {
    return why_refused("supports: {except: [{operation: ADD}, " + pattern + "]}", abs);
  };
  EXPECT_EQ(except("{rank: '> 4'}"), "it matches supports.except[1]: tensor 'x' has rank 5 (> 4)");
  EXPECT_THAT(except("{dimension: '> 224'}"), HasSubstr("has shape [1, 1, 2, 320, 4] (a dimension > 224)"));
  EXPECT_THAT(except("{bytes: '> 8 KiB'}"), HasSubstr("takes 10.0 KiB (> 8.00 KiB)"));
  EXPECT_THAT(except("{type: float32}"), HasSubstr("its input is float32"));
  for (const char* miss :
       {"{rank: '> 5'}", "{dimension: '> 320'}", "{bytes: '> 10 KiB'}", "{type: int32}",
        "{unknown_shape: true}", "{operation: NEG, rank: '> 4'}", "{type: float32, rank: 2}"}) {
    EXPECT_EQ(except(miss), "") << miss;
  }
}

TEST(Support, AnUnknownSizeMeetsNoBound) {
  const SharedModel abs = one_operation(kAbs, floats({0, 4}));
  EXPECT_EQ(why_refused("supports: {except: [{bytes: '< 1 MiB'}, {dimension: '< 4'}]}", abs), "");
  EXPECT_THAT(why_refused("supports: {except: [{unknown_shape: true}]}", abs),
              HasSubstr("has an unknown shape"));
}

TEST(Support, ParameterTensorsAreLeftOut) {
  const SharedModel transpose = one_operation(kTranspose, floats({2, 3}), {std::vector<std::int32_t>{1, 0}});
  EXPECT_EQ(why_refused("supports: {except: [{rank: 1}]}", transpose), "");
}

TEST(Support, ParametersMatchByNameAndHaveDefaults) {
  const auto matches = [](const SharedModel& model, const char* name, double value) {
    return find_match({.parameters = {{name, {Comparison::kEqual, value}}}}, model).has_value();
  };
  const SharedModel softmax = one_operation(kSoftmax, floats({2, 4}), {0.1});
  EXPECT_TRUE(matches(softmax, "beta", 0.1));
  EXPECT_FALSE(matches(softmax, "beta", 1));
  EXPECT_TRUE(matches(softmax, "axis", -1));
  EXPECT_FALSE(matches(softmax, "stride_w", 0));
  EXPECT_TRUE(matches(one_operation(kSoftmax, floats({2, 4}), {1.0, 0}), "axis", 0));
}

TEST(Support, TestsWindowsChannelsAndSingleDimensions) {
  // Both read [1, 12, 10, 4] with a 5 by 3 window and stride 2. The convolution writes 6 channels.
  Graph graph;
  const OperandIndex x = graph.input(floats({1, 12, 10, 4}));
  const OperandIndex filter = graph.input(floats({6, 5, 3, 4}));
  const OperandIndex bias = graph.input(floats({6}));
  const SharedModel convolution = *graph.finish({graph.add(kConv2D, {x, filter, bias, 2, 2, 2, 0})});
  const SharedModel pool = one_operation(kMaxPool2D, floats({1, 12, 10, 4}), {2, 2, 2, 3, 5, 0});
  const auto excepts = [](const std::string& pattern, const SharedModel& model) {
    return !why_refused("supports: {except: [{" + pattern + "}]}", model).empty();
  };
  for (const SharedModel& model : {convolution, pool}) {
    for (const char* hit : {"kernel: 5", "kernel: 3", "stride: 2", "dilation: 1", "channels: 4",
                            "channels_not_multiple_of: 8", "axes: {1: 12, -2: '> 9'}", "number: 0"})
      EXPECT_TRUE(excepts(hit, model)) << hit;
    for (const char* miss : {"kernel: '> 5'", "stride: 1", "dilation: '> 1'", "channels: 12",
                             "channels_not_multiple_of: 2", "axes: {1: 10}", "number: 1"})
      EXPECT_FALSE(excepts(miss, model)) << miss;
  }
  EXPECT_TRUE(excepts("channels_not_multiple_of: 4", convolution));
  EXPECT_FALSE(excepts("channels_not_multiple_of: 4", pool));
  EXPECT_TRUE(
      excepts("channels: 12", one_operation(kMaxPool2D, floats({1, 12, 10, 4}), {2, 1, 1, 2, 2, 0, true})));
  EXPECT_FALSE(excepts("kernel: '> 0'", one_operation(kAbs, floats({4}))));
}

TEST(Support, FeedsLooksAtReaders) {
  const SharedModel pair = scenario_from("").models.at("pair")->model;
  EXPECT_EQ(supported_by(device_with("supports: {except: [{feeds: TANH}]}"), *pair),
            (std::vector{false, true}));
  EXPECT_THAT(*find_match({.feeds = {kTanh}}, pair), HasSubstr("it feeds operation 1 (TANH"));
}

TEST(Support, ALoopNeedsEveryOperationInsideIt) {
  Graph graph;
  const OperandIndex x = graph.input(floats({2}));
  const OperandIndex n = graph.input({OperandCode::kTensorInt32, {1}});
  const SharedModel loop = *graph.finish(graph.add_many(
      kWhile, {countdown_condition(floats({2})), doubling_body(floats({2})), x, n}, {{floats({2})}}));
  EXPECT_EQ(why_refused("feature_level: 4", loop), "");
  EXPECT_EQ(why_refused("supports: {operations: [WHILE, GREATER, ADD, SUB]}", loop), "");
  EXPECT_EQ(why_refused("supports: {operations: [GREATER, ADD, SUB]}", loop),
            "WHILE is not in supports.operations");
  EXPECT_THAT(why_refused("supports: {except: [{operation: SUB}]}", loop),
              HasSubstr("(SUB) of a model that it runs"));
  EXPECT_THAT(*find_match({.operations = {kSub}}, loop), HasSubstr("of a referenced model"));
}

TEST(Support, OnlyTheCpuAcceptsACustomOperator) {
  Graph graph;
  const SharedModel custom =
      *graph.finish(graph.add_many(kCustom, {graph.input(floats({4}))}, {{floats({4})}}));
  EXPECT_EQ(why_refused("slots: 1", custom), "NNAPI has no equivalent operation");
  EXPECT_TRUE(supported_by(default_cpu_spec(), *custom)[0]);
}

}  // namespace
}  // namespace nnemu::test
