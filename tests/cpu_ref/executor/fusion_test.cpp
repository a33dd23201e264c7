#include <limits>

#include "cpu_ref/executor/execution_plan.h"
#include "cpu_ref/simd/target.h"
#include "runtime/operations/internal/movement.h"
#include "tests/cpu_ref/executor/fixtures.h"

namespace nnemu::test {
namespace {

// An observer that reads values makes every operation run its own kernel, so the two runs must agree bit for
// bit.
void expect_fused_exactly(const SharedModel& model, const std::vector<std::size_t>& group_sizes) {
  std::vector<std::size_t> sizes;
  for (const auto& group : cpu::make_execution_plan(*model, {}).fused_groups) sizes.push_back(group.size());
  EXPECT_EQ(sizes, group_sizes);

  std::vector<cpu::Tensor> inputs;
  for (const OperandIndex input : model->inputs)
    inputs.push_back(random_tensor(model->operands[input].type, inputs.size() + 1));
  for (const cpu::simd::Target target : cpu::simd::supported_targets()) {
    const cpu::simd::ScopedTarget use(target);
    RecordingObserver observer;
    const auto alone = cpu::evaluate(model, inputs, {}, &observer);
    const auto fused = cpu::evaluate(model, inputs);
    ASSERT_TRUE(alone.ok() && fused.ok());
    for (std::size_t i = 0; i < alone->size(); ++i) EXPECT_TRUE((*alone)[i].bytes == (*fused)[i].bytes) << i;
  }
}

TEST(Fusion, JoinsAConvolutionWithItsNormalizationResidualAndActivation) {
  for (const std::uint32_t channels : {5, 24, 70}) {
    Graph graph;
    const auto x = graph.input(floats({1, 9, 13, channels}));
    auto y = add_convolution(graph, x, channels, 1);
    y = graph.add(kMul, {y, random_constant(graph, floats({channels})), 0});
    y = graph.add(kSub, {random_constant(graph, floats({1, 1, 1, channels})), y, 0});
    y = graph.add(kRelu6, {graph.add(kAdd, {y, x, 0})});
    y = graph.add(kPrelu, {add_depthwise(graph, y, 1), random_constant(graph, floats({channels}))});
    expect_fused_exactly(*graph.finish({y}), {5, 2});
  }
}

TEST(Fusion, ReadsAnEarlierResultOfTheChainAgain) {
  Graph graph;
  const auto x = add_convolution(graph, graph.input(floats({2, 20, 9, 4})), 16, 3);
  const auto ramp = graph.add(kRelu6, {graph.add(kAdd, {x, std::vector{3.0}, 0})});
  const auto swish = graph.add(kDiv, {graph.add(kMul, {x, ramp, 0}), std::vector{6.0}, 0});
  const auto flat = graph.add(kReshape, {swish, std::vector{360, 16}});
  const auto cube = graph.add(kPow, {flat, std::vector{3.0}});
  const auto y = graph.add(kMaximum, {graph.add(kTanh, {cube}), graph.add(kRelu, {flat})});
  expect_fused_exactly(*graph.finish({y}), {10});
}

TEST(Fusion, KeepsAResultThatSomethingElseNeeds) {
  Graph graph;
  const auto x = add_convolution(graph, graph.input(floats({1, 6, 6, 4})), 8, 1);
  const auto rectified = graph.add(kRelu, {x});
  const auto later = add_convolution(graph, x, 8, 3);
  const auto sum = graph.add(kAdd, {later, rectified, 0});
  const auto y = graph.add(kLogistic, {sum});
  expect_fused_exactly(*graph.finish({y, sum}), {2});
}

TEST(Fusion, AnInputOfAGroupOutlivesTheOperationsInBetween) {
  Graph graph;
  const auto x = graph.add(kFloor, {graph.input(floats({1, 6, 6, 8}))});
  const auto product = add_convolution(graph, x, 8, 3);
  auto other = graph.input(floats({1, 6, 6, 8}));
  for (int i = 0; i < 3; ++i) other = graph.add(kSin, {other});
  expect_fused_exactly(*graph.finish({graph.add(kAdd, {product, other, 0})}), {2});
}

TEST(Fusion, AConvolutionTakesOverItsPadding) {
  const OperandType bytes{OperandCode::kTensorQuant8AsymmSigned, {1, 16, 16, 16}, 0.05F, -7};
  for (const OperandType& type : {floats({1, 16, 16, 16}), bytes}) {
    // The last of these pads the channels, which a window cannot do.
    for (const std::vector<int>& widths :
         {std::vector{0, 0, 0, 1, 0, 1, 0, 0}, {0, 0, 4, 2, 3, 0, 0, 0}, {0, 0, 1, 1, 1, 1, 0, 2}}) {
      Graph graph;
      const auto paddings = graph.constant({OperandCode::kTensorInt32, {4, 2}}, widths);
      const auto padded = graph.add(kPad, {graph.input(type), paddings});
      expect_fused_exactly(*graph.finish({add_depthwise(graph, padded, 2)}), {2});
    }
  }
}

TEST(Fusion, PaddingWithAnotherValueStaysAsItIs) {
  for (const double value : {0.0, 1.5}) {
    Graph graph;
    const auto padded = graph.add(
        ops::internal::kPad,
        {graph.input(floats({1, 5, 5, 3})), std::vector{0, 1, 1, 0, 0, 2, 1, 0}, 0, std::vector{value}});
    expect_fused_exactly(*graph.finish({add_convolution(graph, padded, 4, 3)}), {2});
  }
}

TEST(Fusion, ComputesAnInvertedResidualBlockInBands) {
  for (const std::uint32_t expanded : {48, 7}) {
    Graph graph;
    const auto x = graph.input(floats({1, 3400 / expanded, 31, 6}));
    const auto wide = graph.add(kRelu6, {add_convolution(graph, x, expanded, 1)});
    const auto narrow = add_convolution(graph, graph.add(kHardSwish, {add_depthwise(graph, wide, 1)}), 6, 1);
    expect_fused_exactly(*graph.finish({graph.add(kAdd, {narrow, x, 0})}), {6});
  }
}

// The windows are strided, padded by another operation, and without padding, which reads whole images in
// place.
TEST(Fusion, ComputesAnyWindowsInBands) {
  Graph graph;
  auto x = add_convolution(graph, graph.input(floats({1, 211, 101, 2})), 20, 3);
  x = graph.add(
      kPad, {x, graph.constant({OperandCode::kTensorInt32, {4, 2}}, std::vector{0, 0, 5, 7, 0, 1, 0, 0})});
  x = add_convolution(graph, add_depthwise(graph, x, 2), 18, 4);
  x = graph.add(kConv2D, {x, random_constant(graph, floats({3, 2, 2, 18})),
                          random_constant(graph, floats({3})), 2, 1, 3, 0});
  expect_fused_exactly(*graph.finish({x}), {5});
}

TEST(Fusion, FinishesAWinogradConvolutionButDoesNotComputeItInBands) {
  Graph graph;
  const auto x = graph.add(kTanh, {add_convolution(graph, graph.input(floats({1, 67, 63, 2})), 16, 1)});
  const auto y = graph.add(kAdd, {add_convolution(graph, x, 16, 3), graph.input(floats({1, 67, 63, 16})), 0});
  expect_fused_exactly(*graph.finish({add_convolution(graph, y, 4, 1)}), {2, 2});
}

TEST(Fusion, FinishesATransposedConvolutionAfterAllItsPhases) {
  Graph graph;
  const auto y = graph.add(kTransposeConv2D,
                           {graph.input(floats({1, 4, 5, 3})), random_constant(graph, floats({6, 3, 3, 3})),
                            random_constant(graph, floats({6})), 0, 0, 0, 0, 2, 2, 0, false});
  expect_fused_exactly(*graph.finish({graph.add(kHardSwish, {graph.add(kRelu1, {y})})}), {3});
}

TEST(Fusion, LeavesOperationsAloneThatRoundToFloat16) {
  Graph graph;
  const SharedModel model = *graph.finish({graph.add(kTanh, {graph.add(kExp, {graph.input(floats({9}))})})});
  EXPECT_EQ(cpu::make_execution_plan(*model, {}).fused_groups.size(), 1);
  EXPECT_TRUE(cpu::make_execution_plan(*model, {.storage = cpu::Precision::kFloat16}).fused_groups.empty());
}

TEST(Power, TheFastExponentsKeepTheEdgeCasesOfPow) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const cpu::Tensor x = f32({5}, {-kInfinity, -0.0, 0.25, 4, kInfinity});
  const auto power = [&](double exponent) {
    return run(kPow, {x, constant(f32({1}, {exponent}))}, {{}})->front().bytes;
  };
  EXPECT_EQ(power(0.5), f32({5}, {kInfinity, 0, 0.5, 2, kInfinity}).bytes);
  EXPECT_EQ(power(2), f32({5}, {kInfinity, 0, 0.0625, 16, kInfinity}).bytes);
  EXPECT_EQ(power(3), f32({5}, {-kInfinity, -0.0, 0.015625, 64, kInfinity}).bytes);
}

}  // namespace
}  // namespace nnemu::test
