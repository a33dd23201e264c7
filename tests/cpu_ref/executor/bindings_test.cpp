#include <cstring>

#include "tests/cpu_ref/executor/fixtures.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

// Returns a model that maps x to (x + x, (x + x) * x).
SharedModel two_outputs(const Dimensions& shape) {
  Graph graph;
  const auto x = graph.input(floats(shape));
  const auto sum = graph.add(kAdd, {x, x, 0});
  return *graph.finish({sum, graph.add(kMul, {sum, x, 0})});
}

TEST(Bindings, MayChangeShapeFromRunToRun) {
  cpu::Executor executor(two_outputs({0}));
  for (const std::uint32_t size : {2U, 500U, 2U, 1U}) {
    const Dimensions shape{size};
    std::vector<float> x(size, 3);
    std::vector<float> sum(600);
    std::vector<float> product(600);
    ASSERT_TRUE(run_with(executor, {bind(x, &shape)}, {bind(sum), bind(product)}).ok());
    EXPECT_THAT(executor.output_shapes(), ElementsAre(OutputShape{shape}, OutputShape{shape}));
    EXPECT_EQ(product[size - 1], 18);
    EXPECT_EQ(product[size], 0);
  }
}

TEST(Bindings, StopAtTheFirstOutputThatDoesNotFit) {
  cpu::Executor executor(two_outputs({0}));
  const Dimensions shape{3};
  std::vector<float> x{1, 2, 3};
  std::vector<float> sum(2);
  std::vector<float> product(2);
  const auto attempt = [&] {
    return run_with(executor, {bind(x, &shape)}, {bind(sum), bind(product)}).code();
  };

  EXPECT_EQ(attempt(), ResultCode::kOutputInsufficientSize);
  EXPECT_THAT(executor.output_shapes(), ElementsAre(OutputShape{shape, false}, OutputShape{{}, true}));
  sum.resize(3);
  EXPECT_EQ(attempt(), ResultCode::kOutputInsufficientSize);
  EXPECT_THAT(executor.output_shapes(), ElementsAre(OutputShape{shape, true}, OutputShape{shape, false}));
  product.resize(3);
  EXPECT_EQ(attempt(), ResultCode::kNoError);
  EXPECT_THAT(product, ElementsAre(2, 8, 18));
}

TEST(Bindings, MustAgreeWithTheShapes) {
  cpu::Executor executor(self_combination(kAdd, floats({0, 2})));
  const Dimensions one_row{1, 2};
  const Dimensions two_rows{2, 2};
  const Dimensions three_columns{1, 3};
  std::vector<float> x(3);
  std::vector<float> y(4);
  EXPECT_THAT(run_with(executor, {bind(x, &three_columns)}, {bind(y)}).message(),
              HasSubstr("[0, 2] was declared"));
  EXPECT_THAT(run_with(executor, {bind(x, &one_row)}, {bind(y, &two_rows)}).message(),
              HasSubstr("[2, 2] was declared"));
  EXPECT_EQ(run_with(executor, {bind(x, &two_rows)}, {bind(y)}).code(), ResultCode::kBadData);
  EXPECT_TRUE(run_with(executor, {bind(x, &one_row)}, {bind(y)}).ok());
}

TEST(Bindings, MayOverlap) {
  cpu::Executor executor(two_outputs({2}));
  std::vector<float> x{1, 3};
  std::vector<float> product(2);
  ASSERT_TRUE(run_with(executor, {bind(x)}, {bind(x), bind(product)}).ok());
  EXPECT_THAT(x, ElementsAre(2, 6));
  EXPECT_THAT(product, ElementsAre(2, 18));
}

TEST(Bindings, AndConstantsMayBeUnaligned) {
  const float values[] = {1, 2, 3, 4};
  alignas(float) std::byte memory[3][20];
  std::memcpy(memory[0] + 1, values, sizeof values);
  std::memcpy(memory[1] + 2, values, sizeof values);
  Graph graph;
  const auto weights =
      graph.constant(floats({4}), Constant::view_of({memory[0] + 1, sizeof values}, nullptr));
  cpu::Executor executor(*graph.finish({graph.add(kMul, {weights, graph.input(floats({4})), 0})}));

  RecordingObserver observer;
  ASSERT_TRUE(
      run_with(executor, {{memory[1] + 2, sizeof values}}, {{memory[2] + 3, sizeof values}}, &observer).ok());
  std::vector<float> squares(4);
  std::memcpy(squares.data(), memory[2] + 3, sizeof values);
  EXPECT_THAT(squares, ElementsAre(1, 4, 9, 16));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(observer.sources[0]) % alignof(float), 0);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(observer.results[0]) % alignof(float), 0);
}

TEST(Bindings, ThatAreWronglyOmittedFailWithTheOperationsCode) {
  for (const auto& [code, result] :
       {std::pair(kPrelu, ResultCode::kOpFailed), std::pair(kPow, ResultCode::kBadData)}) {
    Graph graph;
    const auto input = graph.input(floats({1}));
    cpu::Executor executor(*graph.finish({graph.add(code, {input, input})}));
    std::vector<float> x{2};
    std::vector<float> y{0};
    EXPECT_TRUE(run_with(executor, {bind(x)}, {bind(y)}).ok());
    EXPECT_EQ(run_with(executor, {{}}, {bind(y)}).code(), result);
    EXPECT_EQ(run_with(executor, {bind(x)}, {{}}).code(), result);
    EXPECT_TRUE(run_with(executor, {bind(x)}, {bind(y)}).ok());
  }
}

TEST(Bindings, MayCarryParametersThatChange) {
  Graph graph;
  const auto input = graph.input(floats({2}));
  cpu::Executor executor(
      *graph.finish({graph.add(kAdd, {input, input, graph.input({OperandCode::kInt32})})}));
  std::vector<float> x{-2, 5};
  std::vector<float> y(2);
  const auto with_activation = [&](std::int32_t code) {
    std::vector activation{code};
    return run_with(executor, {bind(x), bind(activation)}, {bind(y)}).ok() ? y : std::vector<float>();
  };
  EXPECT_THAT(with_activation(0), ElementsAre(-4, 10));
  EXPECT_THAT(with_activation(3), ElementsAre(0, 6));
  EXPECT_THAT(with_activation(9), ElementsAre());
  EXPECT_THAT(with_activation(9), ElementsAre());
  EXPECT_THAT(with_activation(2), ElementsAre(-1, 1));
}

}  // namespace
}  // namespace nnemu::test
