#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_model.h"
#include "emulator/models/operators/conversion.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/matrix.h"
#include "tests/emulator/frameworks/test_graph.h"

namespace nnemu::test {
namespace {

using Function = source::Binary::Function;

const NnapiModel& first_nnapi_model(const GraphPlacement& placement) {
  return *placement.subgraphs.at(0).partitions.at(0).nnapi;
}

TestGraph relu_then_tanh() {
  TestGraph graph;
  graph.tanh(graph.relu(graph.input()));
  return graph;
}

TEST(NnapiTargets, WithNoDriverNothingIsDelegated) {
  EXPECT_EQ(rejection_of(place(relu_then_tanh(), {Delegate{}}, "[]"), 0).reason, Reason::kNoTarget);
}

TEST(NnapiTargets, AnUnknownAcceleratorFails) {
  const GraphPlacement placement = place(relu_then_tanh(), {{NnapiDelegate{"nup"}}});
  EXPECT_EQ(placement.failure.value().cause, Cause::kUnknownAccelerator);
  EXPECT_THAT(placement.failure->remedy, HasSubstr("npu"));
}

TEST(NnapiTargets, ShareAPartitionUnlessOneIsNamed) {
  const std::string devices =
      "[{name: a, supports: {operations: [RELU]}}, {name: b, supports: {operations: [TANH]}}]";
  const GraphPlacement both = place(relu_then_tanh(), {Delegate{}}, devices);
  ASSERT_THAT(partitions_of(both), ElementsAre("0: 0 1"));
  EXPECT_THAT(first_nnapi_model(both).targets, ElementsAre(DeviceIndex{0}, DeviceIndex{1}));
  EXPECT_THAT(partitions_of(place(relu_then_tanh(), {{NnapiDelegate{"b"}}}, devices)),
              ElementsAre("cpu: 0", "0: 1"));
}

TEST(NnapiTargets, AllowingTheCpuSkipsTheQueryAndLowersALimit) {
  TestGraph graph = relu_then_tanh();
  graph.add("MUL", source::Binary{Function::kMul}, {graph.input(), graph.input()});
  graph.last_node().version = 3;
  const GraphPlacement placement = place(graph, {{NnapiDelegate{.allow_nnapi_cpu = true}}},
                                         "[{name: npu, supports: {operations: [ADD]}}]");
  ASSERT_THAT(partitions_of(placement), ElementsAre("0: 0 1", "cpu: 2"));
  EXPECT_TRUE(first_nnapi_model(placement).targets.empty());
  EXPECT_EQ(rejection_of(placement, 2).reason, Reason::kVersion);
}

TEST(NnapiTargets, UseBurstsFromLevel5To7) {
  for (int level = 1; level <= 8; ++level) {
    EXPECT_EQ(first_nnapi_model(place_at_level(relu_then_tanh(), level)).uses_burst,
              level >= 5 && level <= 7);
  }
}

TEST(NnapiCandidates, HaveAReasonForEachKindOfRule) {
  TestGraph graph;
  const TensorIndex x = graph.input();
  const TensorIndex integers = graph.input(declared(kInt32, {4}));
  graph.ceil(x);
  graph.sum(x, x);
  graph.last_node().version = 3;
  graph.add("DIV", source::Binary{Function::kDiv}, {integers, integers});
  graph.sum(graph.input({1, 1, 1, 1, 2}), x);
  const GraphPlacement placement = place_at_level(graph, 8);
  EXPECT_EQ(rejection_of(placement, 0).reason, Reason::kOperator);
  EXPECT_EQ(rejection_of(placement, 1).reason, Reason::kVersion);
  EXPECT_EQ(rejection_of(placement, 2).reason, Reason::kType);
  EXPECT_EQ(rejection_of(placement, 3).reason, Reason::kRule);
  EXPECT_THAT(rejection_of(placement, 3).text, testing::AllOf(HasSubstr("rank 5"), HasSubstr("4")));
}

TEST(NnapiCandidates, NameTheLowestLevelThatWouldDo) {
  TestGraph graph;
  const TensorIndex integers = graph.input(declared(kInt32, {4}));
  graph.add("ELU", source::Elu{}, {graph.input()});
  graph.add("SUB", source::Binary{Function::kSub}, {integers, integers});
  graph.convolve(graph.input(), graph.floats({2, 2, 2, 2}), {.dilations = {2, 2}});
  const GraphPlacement placement = place_at_level(graph, 1);
  EXPECT_EQ(rejection_of(placement, 0).needed_level, FeatureLevel::k4);
  EXPECT_EQ(rejection_of(placement, 1).needed_level, FeatureLevel::k4);
  EXPECT_EQ(rejection_of(placement, 2).needed_level, FeatureLevel::k3);
  EXPECT_THAT(partitions_of(place_at_level(graph, 4)), ElementsAre("0: 0 1 2"));
}

TEST(NnapiQuery, ANodeNeedsAllItsOperations) {
  TestGraph graph;
  graph.add("COS", source::Unary{source::Unary::Function::kCos}, {graph.relu(graph.input())});
  const GraphPlacement placement = place(graph, {Delegate{}}, "[{name: npu, supports: {except: [SUB]}}]");
  EXPECT_THAT(partitions_of(placement), ElementsAre("0: 0", "cpu: 1"));
  const Rejection rejection = rejection_of(placement, 1);
  ASSERT_EQ(rejection.reason, Reason::kDriver);
  EXPECT_EQ(rejection.queried_model->operations[rejection.operation].code, OperationCode::kSub);
}

TEST(NnapiQuery, WaitsForASlowDriverAndTakesAFailureAsNoSupport) {
  const auto place_with_fault = [](const std::string& effect) {
    return place(relu_then_tanh(), {Delegate{}},
                 "[{name: npu}]\nfaults: [{device: npu, call: supported_operations, " + effect + "}]");
  };
  EXPECT_THAT(partitions_of(place_with_fault("delay: 5ms")), ElementsAre("0: 0 1"));
  EXPECT_EQ(rejection_of(place_with_fault("fail: GENERAL_FAILURE"), 0).reason, Reason::kNoAnswer);
}

TEST(NnapiFloat16, UnpackersAreDelegatedOnlyWithEveryOtherNode) {
  TestGraph graph;
  const TensorIndex x = graph.relu(graph.input());
  const TensorIndex y = graph.convolve(x, graph.float16_weights({2, 1, 1, 2}));
  EXPECT_THAT(partitions_of(place(graph, {Delegate{}})), ElementsAre("0: 0 1 2"));

  graph.ceil(y);
  const GraphPlacement placement = place(graph, {Delegate{}});
  EXPECT_THAT(partitions_of(placement), ElementsAre("0: 0 2", "cpu: 1 3"));
  EXPECT_EQ(rejection_of(placement, 1).reason, Reason::kFloat16Weights);
  EXPECT_EQ(rejection_of(placement, 1).caused_by, NodeIndex{3});
  EXPECT_EQ(first_nnapi_model(placement).inputs.size(), 1);
}

TEST(NnapiFloat16, ATypeRuleSeesTheFloat16Constant) {
  TestGraph graph;
  graph.sum(graph.float16_weights({2}), graph.input());
  EXPECT_EQ(rejection_of(place(graph, {Delegate{}}), 1).reason, Reason::kType);
}

TEST(NnapiFloat16, OneRefusedNodeLeavesNothingDelegated) {
  TestGraph graph;
  graph.tanh(graph.convolve(graph.input(), graph.float16_weights({2, 1, 1, 2})));
  const GraphPlacement placement = place(graph, {Delegate{}}, "[{name: npu, supports: {except: [TANH]}}]");
  EXPECT_THAT(partitions_of(placement), ElementsAre("cpu: 0 1 2"));
  EXPECT_EQ(rejection_of(placement, 1).reason, Reason::kFloat16Weights);
  EXPECT_EQ(rejection_of(placement, 1).caused_by, NodeIndex{2});
}

TEST(NnapiFloat16, TheCapMustNotDropAReader) {
  TestGraph graph;
  graph.relu(graph.relu(graph.ceil(graph.convolve(graph.input(), graph.float16_weights({2, 1, 1, 2})))));
  const GraphPlacement placement = place(graph, {Delegate{.max_partitions = 1}});
  EXPECT_EQ(placement.failure.value().cause, Cause::kFloat16NodeDropped);
  EXPECT_EQ(placement.failure->node, NodeIndex{1});
  EXPECT_FALSE(place(graph, {Delegate{}}).failure);
}

TEST(NnapiSparse, APartitionIsKeptOrDroppedWhole) {
  TestGraph graph;
  graph.tanh(graph.convolve(graph.input(), graph.sparse_filter()));
  EXPECT_THAT(partitions_of(place_at_level(graph, 3)), ElementsAre("cpu: 0", "0: 1 2"));
  EXPECT_THAT(partitions_of(place_at_level(graph, 4)), ElementsAre("0: 0 1 2"));
  const GraphPlacement placement = place(graph, {Delegate{}}, "[{name: npu, supports: {except: [TANH]}}]");
  EXPECT_THAT(partitions_of(placement), ElementsAre("cpu: 0 1 2"));
  EXPECT_EQ(rejection_of(placement, 1).reason, Reason::kSparseWeights);
}

// The failure must come even though the driver would have refused the node.
void expect_unbuildable(const TestGraph& graph, int level, std::size_t node) {
  const GraphPlacement placement =
      place(graph, {Delegate{}},
            "[{name: npu, supports: {operations: [FLOOR]}, feature_level: " + std::to_string(level) + "}]");
  ASSERT_TRUE(placement.failure);
  EXPECT_EQ(placement.failure->cause, Cause::kInvalidNnapiModel);
  EXPECT_EQ(placement.failure->node, static_cast<NodeIndex>(node));
}

TEST(NnapiUnbuildable, FullyConnectedWithChannelScales) {
  TestGraph graph;
  graph.relu(graph.input());
  graph.add(
      "FULLY_CONNECTED", source::FullyConnected{},
      {graph.input(declared(kInt8, {1, 4}, {0.5F})), graph.constant(declared(kInt8, {2, 4}, {0.1F, 0.2F}))},
      declared(kInt8, {}, {1}));
  expect_unbuildable(graph, 8, 1);
  EXPECT_THAT(place_at_level(graph, 8).failure.value().remedy, HasSubstr("disable_per_channel"));
}

TEST(NnapiUnbuildable, MulWithAFineOutputScale) {
  TestGraph graph;
  const TensorIndex x = graph.input(declared(kUint8, {4}, {0.5F}));
  graph.add("MUL", source::Binary{Function::kMul}, {x, x}, declared(kUint8, {}, {0.25F}));
  expect_unbuildable(graph, 8, 0);
}

TEST(NnapiUnbuildable, Int8SqueezeBelowLevel4) {
  TestGraph graph;
  graph.add("SQUEEZE", source::Squeeze{{0}}, {graph.input(declared(kInt8, {1, 4}, {1}, 3))},
            declared(kInt8, {}, {1}, 3));
  expect_unbuildable(graph, 3, 0);
  EXPECT_THAT(partitions_of(place_at_level(graph, 4)), ElementsAre("0: 0"));
}

TEST(NnapiUnbuildable, AnInt64Bias) {
  TestGraph graph;
  graph.add(
      "CONV_2D", source::Convolution{},
      {graph.input(declared(kInt16, {1, 2, 2, 1}, {1})), graph.constant(declared(kInt8, {1, 1, 1, 1}, {1})),
       graph.constant(declared(kInt64, {1}, {1}), {0})},
      declared(kInt16, {}, {1}));
  expect_unbuildable(graph, 8, 0);
}

TEST(NnapiUnbuildable, TransposedConvolutionWhoseUnpackerStaysOnTheCpu) {
  TestGraph graph;
  const TensorIndex shape = graph.integers({1, 4, 4, 2});
  const TensorIndex filter = graph.float16_weights({2, 1, 1, 2});
  const TensorIndex x = graph.input();
  const TensorIndex y = graph.add("TRANSPOSE_CONV", source::TransposedConvolution{}, {shape, filter, x});
  graph.last_node().arguments = {x, filter, source::kOmitted, shape};
  EXPECT_THAT(partitions_of(place_at_level(graph, 8)), ElementsAre("0: 0 1"));
  graph.ceil(y);
  expect_unbuildable(graph, 8, 1);
}

}  // namespace
}  // namespace nnemu::test
