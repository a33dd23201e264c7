#include <gtest/gtest.h>

#include <limits>
#include <numeric>
#include <set>

#include "cpu_ref/gemm/byte_kernels.h"
#include "cpu_ref/simd/target.h"
#include "tests/cpu_ref/convolution/instruction_sets.h"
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

// Returns weights that are each a byte times the scale of their unit.
cpu::Tensor dequantized_weights(std::uint32_t units, std::uint32_t depth) {
  Numbers weights = random_tensor({OperandCode::kTensorQuant8Symm, {units, depth}, 1}, 3).numbers();
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i] = static_cast<float>(weights[i]) * (0.0007F * static_cast<float>(1 + i / depth % 7));
  return f32({units, depth}, weights);
}

// Compares a layer with plain loops on every instruction set, and returns its distinct results.
std::set<std::vector<std::byte>> check_layer(const cpu::Tensor& input, const cpu::Tensor& weights,
                                             double tolerance) {
  const std::uint32_t rows = input.type.dimensions[0];
  const std::uint32_t units = weights.type.dimensions[0];
  const std::uint32_t depth = weights.type.dimensions[1];
  const cpu::Tensor bias = random_tensor({.dimensions = {units}}, 2);
  const Numbers values = input.numbers();
  const Numbers factors = weights.numbers();
  const Numbers offsets = bias.numbers();
  Numbers expected;
  for (std::size_t i = 0; i < std::size_t{rows} * units; ++i) {
    const double* row = &values[i / units * depth];
    const double sum = std::inner_product(row, row + depth, &factors[i % units * depth], offsets[i % units]);
    expected.push_back(cpu::activation_range(ops::Activation::kRelu).clamp(static_cast<float>(sum)));
  }
  std::set<std::vector<std::byte>> results;
  EXPECT_TRUE(on_every_instruction_set(true, [&] {
    const auto outputs = run(OperationCode::kFullyConnected, {input, constant(weights), bias, 1}, {{}});
    results.insert(outputs->front().bytes);
    return matches(outputs->front(), f32({rows, units}, expected), tolerance);
  }));
  return results;
}

TEST(FullyConnected, MultipliesByDequantizedWeightsAlikeOnEveryProcessor) {
  for (const auto& [rows, depth, units] : {std::array{1U, 200U, 90U}, {2U, 1003U, 17U}}) {
    const cpu::Tensor input = random_tensor({.dimensions = {rows, depth}}, 1);
    EXPECT_EQ(check_layer(input, dequantized_weights(units, depth), 1e-5).size(), 1);
  }
}

TEST(FullyConnected, TheLongestRowOfTheLargestDigitsDoesNotOverflow) {
  constexpr std::uint32_t kDepth = cpu::FloatRow::kLongest;
  const cpu::Tensor weights = f32({16, kDepth}, Numbers(std::size_t{16} * kDepth, -128));
  for (const double value : {-0x1.f81f80p0, -0x1.fffffep0, -(1 + 0x1p-11)})
    check_layer(f32({1, kDepth}, Numbers(kDepth, value)), weights, 1e-6);
}

TEST(FullyConnected, DequantizedWeightsTakeRowsOfAnyMagnitude) {
  const cpu::Tensor weights = f32({90, 200}, Numbers(18000, 0.5));
  for (const double value : {0.0, 1e-38, 1e-20, 1e25, 1e35, std::numeric_limits<double>::infinity()})
    check_layer(f32({1, 200}, Numbers(200, value)), weights, 1e-5);
}

TEST(FullyConnected, OneWeightThatIsNoWholeNumberOfStepsKeepsItsValue) {
  Numbers weights = dequantized_weights(90, 200).numbers();
  weights.back() = 0.0123;
  check_layer(random_tensor({.dimensions = {1, 200}}, 1), f32({90, 200}, weights), 2e-5);
}

TEST(FullyConnected, AnIdentityMatrixKeepsSmallValuesBesideLargeOnes) {
  constexpr std::uint32_t kSize = 128;
  Numbers identity(std::size_t{kSize} * kSize);
  for (std::size_t i = 0; i < kSize; ++i) identity[i * kSize + i] = 1;
  Numbers row(kSize, 0.7);
  row[0] = 1e9;
  check_layer(f32({1, kSize}, row), f32({kSize, kSize}, identity), 1e-6);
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
