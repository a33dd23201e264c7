#include "emulator/models/nnapi/graph_of.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <vector>

#include "emulator/models/lowering/lower.h"
#include "emulator/models/model_sources.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

TEST(GraphOfModel, ABuiltInModelHasTflitesOperatorsAndItsPublishedWork) {
  const source::SharedGraph graph =
      source::graph_of(make_builtin_model({.name = "mobilenet_v2", .blank = true}));
  double multiply_adds = 0;
  for (const source::Node& node : graph->main().nodes) {
    EXPECT_FALSE(node.is_custom) << node.operator_name;
    multiply_adds += node.work.multiply_adds;
  }
  EXPECT_NEAR(multiply_adds, 300e6, 3e6);
  EXPECT_EQ(graph->main().nodes.front().operator_name, "CONV_2D");
  EXPECT_EQ(graph->main().nodes.front().inputs.size(), 3);
}

TEST(GraphOfModel, TakesTheShapesThatTheModelLeavesOpen) {
  Graph builder;
  const OperandIndex x = builder.input({OperandCode::kTensorFloat32, {0, 4}});
  const OperandIndex shuffled =
      builder.add(OperationCode::kChannelShuffle, {builder.add(OperationCode::kRelu1, {x}), 2, 1});
  const std::vector<Dimensions> shapes{{5, 4}};
  const source::SharedGraph graph = source::graph_of(as_loaded_model(*builder.finish({shuffled})), shapes);
  const source::Subgraph& main = graph->main();
  EXPECT_EQ(main.nodes.front().operator_name, "RELU_N1_TO_1");
  EXPECT_TRUE(main.nodes.back().is_custom);
  EXPECT_TRUE(main.nodes.back().work.is_known());
  EXPECT_THAT(main.tensors[main.outputs[0]].shape, testing::ElementsAre(5, 4));
}

// TFLite's operators round 8-bit results in their own way, and its TOPK_V2 breaks ties the other way.
void expect_same_values(const Sample& sample) {
  const SharedModel model = *sample.model();
  std::vector<cpu::Tensor> inputs = sample.model_inputs();
  const std::vector<cpu::Tensor> expected = *cpu::evaluate(model, inputs);
  std::vector<Dimensions> shapes;
  shapes.reserve(inputs.size());
  for (const cpu::Tensor& input : inputs) shapes.push_back(input.type.dimensions);
  const LoadedModel lowered =
      source::lower_graph(source::graph_of(as_loaded_model(model), shapes), source::Target::kInternal);
  ASSERT_THAT(lowered.custom_operators, testing::IsEmpty());

  for (std::size_t at = 0; at < inputs.size(); ++at) {
    inputs[at].type = lowered.model->operands[lowered.model->inputs[at]].type;
    inputs[at].bytes.resize(inputs[at].type.bytes());
  }
  inputs.insert(inputs.end(), lowered.states.begin(), lowered.states.end());
  const std::vector<cpu::Tensor> results = *cpu::evaluate(lowered.model, inputs);
  for (std::size_t at = 0; at < (sample.code == OperationCode::kTopkV2 ? 1 : expected.size()); ++at) {
    if (expected[at].type.elements() == 0) continue;
    ASSERT_EQ(results[at].bytes.size(), expected[at].bytes.size());
    const cpu::Tensor result{expected[at].type, results[at].bytes};
    const double tolerance = is_quantized(result.type.code)     ? 1
                             : result.type.element_bytes() == 2 ? 0.05
                                                                : 1e-4;
    EXPECT_THAT(result.numbers(),
                testing::Pointwise(testing::NanSensitiveDoubleNear(tolerance), expected[at].numbers()));
  }
}

TEST(GraphOfModel, ComputesWhatEveryNnapiOperationDoes) {
  for (const Sample& sample : all_samples()) {
    // A graph has per-channel quantisation only for constants.
    if (std::ranges::any_of(sample.model_inputs(),
                            [](const cpu::Tensor& input) { return input.type.channels != nullptr; }))
      continue;
    SCOPED_TRACE(sample.name);
    EXPECT_NO_THROW(expect_same_values(sample));
  }
}

}  // namespace
}  // namespace nnemu::test
