#include "emulator/frameworks/support/node_support.h"
#include "emulator/frameworks/support/rule_sets.h"
#include "emulator/models/operators/conversion.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/normalization.h"
#include "tests/emulator/frameworks/test_graph.h"

namespace nnemu::test {
namespace {

constexpr Bound above(double limit) { return {Comparison::kGreater, limit}; }

// The convolution reads [1, 12, 10, 4] with a 5 by 3 kernel and stride 2, and writes [1, 4, 4, 6] for a RELU.
bool excepts_convolution(OperationPattern pattern) {
  TestGraph graph;
  graph.relu(graph.convolve(graph.input({1, 12, 10, 4}), graph.floats({6, 5, 3, 4}), {.strides = {2, 2}}));
  const GraphPlacement placement = place(graph, {direct("npu", {.except = {std::move(pattern)}})});
  return !placement.subgraphs.at(0).rejections.at(0).empty();
}

TEST(DirectSupport, MatchesEachKindOfCondition) {
  const std::vector<std::pair<OperationPattern, OperationPattern>> matching_and_not = {
      {{.operations = {"conv_2d"}}, {.operations = {"RELU"}}},
      {{.types = {OperandCode::kTensorFloat32}}, {.types = {OperandCode::kTensorQuant8AsymmSigned}}},
      {{.version = above(0)}, {.version = above(1)}},
      {{.rank = above(3)}, {.rank = above(4)}},
      {{.dimension = above(11)}, {.dimension = above(12)}},
      {{.bytes = above(1919)}, {.bytes = above(1920)}},
      {{.unknown_shape = false}, {.unknown_shape = true}},
      {{.axes = {{-2, above(9)}}}, {.axes = {{-2, above(10)}}}},
      {{.axes = {{1, above(11)}}}, {.axes = {{7, above(0)}}}},
      {{.channels = above(5)}, {.channels = above(6)}},
      {{.channels_not_multiple_of = 4}, {.channels_not_multiple_of = 2}},
      {{.kernel = above(4)}, {.kernel = above(5)}},
      {{.stride = above(1)}, {.stride = above(2)}},
      {{.dilation = above(0)}, {.dilation = above(1)}},
      {{.parameters = {{"window_w", above(2)}}}, {.parameters = {{"window_w", above(3)}}}},
      {{.feeds = {"RELU"}}, {.feeds = {"TANH"}}},
      {{.rank = above(3), .kernel = above(4)}, {.rank = above(3), .kernel = above(5)}},
  };
  for (std::size_t at = 0; at < matching_and_not.size(); ++at) {
    EXPECT_TRUE(excepts_convolution(matching_and_not[at].first)) << at;
    EXPECT_FALSE(excepts_convolution(matching_and_not[at].second)) << at;
  }
}

TEST(DirectSupport, RecordsThePatternWithItsValueAndLimit) {
  TestGraph graph;
  graph.convolve(graph.input({1, 9, 9, 2}), graph.floats({2, 7, 7, 2}));
  const NodeSupport support{.except = {{.operations = {"RELU"}}, {.kernel = above(5)}}};
  const Rejection rejection = rejection_of(place(graph, {direct("npu", support)}), 0);
  EXPECT_EQ(rejection.reason, Reason::kException);
  EXPECT_EQ(rejection.pattern, 1);
  EXPECT_THAT(rejection.text, HasSubstr("[7, 7] (> 5)"));
}

TEST(DirectSupport, KnowsNnapisNamesForTypes) {
  TestGraph graph;
  graph.add("RELU", source::Unary{source::Unary::Function::kRelu}, {graph.input(declared(kInt8, {4}, {1}))},
            declared(kInt8, {}, {1}));
  const NodeSupport support{.except = {{.types = {OperandCode::kTensorQuant8AsymmSigned}}}};
  EXPECT_THAT(partitions_of(place(graph, {direct("npu", support)})), ElementsAre("cpu: 0"));
}

TEST(DirectSupport, TakesACustomOperatorOnlyIfItIsListed) {
  TestGraph graph;
  graph.add("edgetpu-custom-op", {}, {graph.input()}, declared(kFloat32, {4}));
  graph.last_node().is_custom = true;
  EXPECT_EQ(rejection_of(place(graph, {direct("tpu")}), 0).reason, Reason::kOperator);
  const NodeSupport listed{.operators = std::vector<OperatorName>{"edgetpu-custom-op"}};
  EXPECT_THAT(partitions_of(place(graph, {direct("tpu", listed)})), ElementsAre("0: 0"));
}

GraphPlacement place_on_gpu(const TestGraph& graph) {
  return place(graph, {direct("gpu", {.rules = find_rule_set("TFLite-GPU")})});
}

TEST(GpuRules, RefuseOperatorsVersionsRanksTypesAndParameters) {
  TestGraph graph;
  const TensorIndex x = graph.input();
  graph.ceil(x);
  graph.relu(x);
  graph.last_node().version = 3;
  graph.relu(graph.input({1, 1, 2, 2, 2}));
  const TensorIndex integers = graph.input(declared(kInt32, {4}));
  graph.sum(integers, integers);
  graph.add("SOFTMAX", source::Softmax{.beta = 2}, {x});
  graph.add("LESS", source::Binary{source::Binary::Function::kLess}, {x, x}, declared(kBool));
  const TensorIndex less =
      graph.add("LESS", source::Binary{source::Binary::Function::kLess}, {x, x}, declared(kBool));
  graph.add("CAST", source::Cast{}, {less}, declared(kFloat32));
  graph.add("GELU", source::Gelu{}, {x});

  const GraphPlacement placement = place_on_gpu(graph);
  EXPECT_THAT(partitions_of(placement), ElementsAre("cpu: 0 1 2 3 4 5", "0: 6 7 8"));
  EXPECT_EQ(rejection_of(placement, 0).reason, Reason::kOperator);
  EXPECT_EQ(rejection_of(placement, 1).reason, Reason::kVersion);
  for (const std::size_t node : {2, 3, 4, 5}) EXPECT_EQ(rejection_of(placement, node).reason, Reason::kRule);
}

TEST(GpuRules, KeepOnePartitionAndLookThroughFloat16Weights) {
  TestGraph graph;
  const TensorIndex x = graph.ceil(graph.relu(graph.input()));
  graph.relu(graph.convolve(x, graph.float16_weights({2, 1, 1, 2})));
  const GraphPlacement placement = place_on_gpu(graph);
  EXPECT_THAT(partitions_of(placement), ElementsAre("cpu: 0 1 2", "0: 3 4"));
  EXPECT_EQ(rejection_of(placement, 0).reason, Reason::kMaxPartitions);
  EXPECT_EQ(rejection_of(placement, 2).reason, Reason::kFloat16Weights);
}

TEST(GpuRules, AreFoundOnlyByTheirName) { EXPECT_EQ(find_rule_set("gpu"), nullptr); }

}  // namespace
}  // namespace nnemu::test
