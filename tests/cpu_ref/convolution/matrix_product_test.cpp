#include <gtest/gtest.h>

#include <limits>

#include "cpu_ref/simd/target.h"
#include "tests/support/sample.h"

namespace nnemu::test {
namespace {

// Multiplies [2, 1, rows, depth] by [1, 3, depth, columns], so that both inputs are broadcast.
void check_batch_matmul(OperandCode code, std::uint32_t rows, std::uint32_t depth, std::uint32_t columns,
                        bool transpose_a, bool transpose_b) {
  const cpu::Tensor a =
      random_tensor({code, {2, 1, transpose_a ? depth : rows, transpose_a ? rows : depth}}, 1);
  const cpu::Tensor b =
      random_tensor({code, {1, 3, transpose_b ? columns : depth, transpose_b ? depth : columns}}, 2);
  const Numbers left = a.numbers();
  const Numbers right = b.numbers();
  Numbers expected(6 * rows * columns);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::size_t batch = i / columns / rows;
    const std::size_t row = i / columns % rows;
    const std::size_t column = i % columns;
    for (std::size_t k = 0; k < depth; ++k) {
      expected[i] +=
          left[batch / 3 * rows * depth + (transpose_a ? k * rows + row : row * depth + k)] *
          right[batch % 3 * depth * columns + (transpose_b ? column * depth + k : k * columns + column)];
    }
  }
  EXPECT_TRUE(computes({.code = OperationCode::kBatchMatmul,
                        .inputs = {a, constant(b), transpose_a, transpose_b},
                        .outputs = {tensor_of({code, {2, 3, rows, columns}}, expected)}}));
}

TEST(BatchMatmul, AgreesWithPlainLoops) {
  for (const OperandCode code : {OperandCode::kTensorFloat32, OperandCode::kTensorInt32}) {
    for (const int flags : {0, 1, 2, 3}) {
      check_batch_matmul(code, 7, 5, 19, (flags & 1) != 0, (flags & 2) != 0);
      check_batch_matmul(code, 2, 37, 21, (flags & 1) != 0, (flags & 2) != 0);
      check_batch_matmul(code, 1, 33, 3, (flags & 1) != 0, (flags & 2) != 0);
    }
  }
}

TEST(BatchMatmul, BroadcastsEitherInputAlongEitherBatchDimension) {
  const auto gives = [](const cpu::Tensor& a, const cpu::Tensor& b, const Numbers& products) {
    return computes({"", OperationCode::kBatchMatmul, {a, b, false, false}, {f32({2, 2, 1, 1}, products)}});
  };
  const cpu::Tensor full = f32({2, 2, 1, 1}, {1, 2, 3, 4});
  const cpu::Tensor along_first = f32({2, 1, 1, 1}, {10, 100});
  const cpu::Tensor along_second = f32({1, 2, 1, 1}, {10, 100});
  EXPECT_TRUE(gives(full, full, {1, 4, 9, 16}));
  EXPECT_TRUE(gives(full, along_first, {10, 20, 300, 400}));
  EXPECT_TRUE(gives(along_first, full, {10, 20, 300, 400}));
  EXPECT_TRUE(gives(full, along_second, {10, 200, 30, 400}));
  EXPECT_TRUE(gives(along_second, full, {10, 200, 30, 400}));
}

TEST(BatchMatmul, RejectsShapesThatDisagree) {
  const auto rejects = [](const Dimensions& a, const Dimensions& b, std::string_view words) {
    return fails(OperationCode::kBatchMatmul,
                 {random_tensor({.dimensions = a}, 1), random_tensor({.dimensions = b}, 2), false, false},
                 {{}}, words);
  };
  EXPECT_TRUE(rejects({2, 3}, {2, 3}, "as many columns as b has rows"));
  EXPECT_TRUE(rejects({2, 1, 1}, {3, 1, 1}, "equal or 1"));
  EXPECT_TRUE(rejects({1, 1, 1}, {1, 1}, "one rank"));
}

// Weights that were dequantised are stored as bytes again. One weight that is no whole number of steps must
// prevent that.
TEST(FullyConnected, MultipliesByDequantizedWeights) {
  constexpr std::uint32_t kDepth = 200;
  constexpr std::uint32_t kUnits = 90;
  const cpu::Tensor input = random_tensor({.dimensions = {1, kDepth}}, 1);
  const cpu::Tensor bias = random_tensor({.dimensions = {kUnits}}, 2);
  const Numbers values = input.numbers();
  for (const double last_weight : {0.0, 0.0123}) {
    Numbers weights = random_tensor({OperandCode::kTensorQuant8Symm, {kUnits, kDepth}, 1}, 3).numbers();
    Numbers expected = bias.numbers();
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::size_t unit = i / kDepth;
      weights[i] = static_cast<float>(weights[i]) * (0.0007F * static_cast<float>(1 + unit % 7));
      if (i + 1 == weights.size()) weights[i] = last_weight;
      expected[unit] += weights[i] * values[i % kDepth];
    }
    for (const cpu::simd::Target target : cpu::simd::supported_targets()) {
      const cpu::simd::ScopedTarget use(target);
      const auto outputs = run(OperationCode::kFullyConnected,
                               {input, constant(f32({kUnits, kDepth}, weights)), bias, 0}, {{}});
      EXPECT_TRUE(matches(outputs->front(), f32({1, kUnits}, expected), 2e-5));
    }
  }
}

double sum_of(const Numbers& terms, const cpu::Numerics& numerics) {
  const Dimensions shape = {1, static_cast<std::uint32_t>(terms.size())};
  const std::vector<Argument> inputs = {f32(shape, terms), f32(shape, Numbers(terms.size(), 1)),
                                        f32({1}, {0}), 0};
  return run(OperationCode::kFullyConnected, inputs, {{}}, numerics)->front().numbers().front();
}

TEST(FullyConnected, Float16SumsStallAndOverflow) {
  const cpu::Numerics float16{.accumulation = cpu::Precision::kFloat16};
  for (const cpu::simd::Target target : cpu::simd::supported_targets()) {
    const cpu::simd::ScopedTarget use(target);
    EXPECT_EQ(sum_of(Numbers(3000, 1), {}), 3000);
    EXPECT_EQ(sum_of(Numbers(3000, 1), float16), 2048);
    EXPECT_EQ(sum_of({40000, 40000, -40000}, {}), 40000);
    EXPECT_EQ(sum_of({40000, 40000, -40000}, float16), std::numeric_limits<float>::max());
  }
}

}  // namespace
}  // namespace nnemu::test
