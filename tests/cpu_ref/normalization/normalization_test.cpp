#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "cpu_ref/math/fixed_point.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

TEST(Normalization, ComputesItsSamples) { expect_all_compute(add_normalization_samples); }

// Returns term(x) / norm(sum of part(x) along the middle axis) for each value x, in the type `output`.
cpu::Tensor normalized(const cpu::Tensor& input, const OperandType& output, double (*term)(double),
                       double (*part)(double), double (*norm)(double)) {
  const std::size_t size = input.type.dimensions[1];
  const std::size_t inner = input.type.dimensions[2];
  const Numbers values = input.real_values();
  const auto fibre = [&](std::size_t i) { return i / inner / size * inner + i % inner; };
  Numbers sums(values.size() / size);
  for (std::size_t i = 0; i < values.size(); ++i) sums[fibre(i)] += part(values[i]);
  Numbers results;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double real = term(values[i]) / norm(sums[fibre(i)]);
    results.push_back(is_quantized(output.code) ? real / output.scale + output.zero_point : real);
  }
  return tensor_of(output, results);
}

TEST(Normalization, AgreesWithFormulas) {
  const auto same = [](double x) { return x; };
  const auto exponential = [](double x) { return std::exp(x); };
  const auto square = [](double x) { return x * x; };
  const auto root = [](double x) { return std::sqrt(x); };
  for (const Dimensions& shape : {Dimensions{3, 21, 1}, {2, 5, 3}, {1, 8, 1}, {150, 3, 1}, {2, 4, 19}}) {
    const cpu::Tensor floats = random_tensor({OperandCode::kTensorFloat32, shape}, 1);
    EXPECT_TRUE(computes(
        {"", kSoftmax, {floats, 1.0, 1}, {normalized(floats, floats.type, exponential, exponential, same)}}));
    EXPECT_TRUE(
        computes({"", kL2Normalization, {floats, 1}, {normalized(floats, floats.type, same, square, root)}}));

    Numbers logarithms = normalized(floats, floats.type, exponential, exponential, same).numbers();
    for (double& number : logarithms) number = std::log(number);
    EXPECT_TRUE(computes({"", kLogSoftmax, {floats, 1.0, 1}, {f32(shape, logarithms)}}));

    const OperandCode code = OperandCode::kTensorQuant8AsymmSigned;
    const cpu::Tensor stored = random_tensor({code, shape, 0.04F, 5}, 2);
    const cpu::Tensor shares =
        normalized(stored, {code, shape, 1.0F / 256, -128}, exponential, exponential, same);
    EXPECT_TRUE(computes({"", kSoftmax, {stored, 1.0, 1}, {shares}, 1}));
    const cpu::Tensor directions = normalized(stored, {code, shape, 1.0F / 128, 0}, same, square, root);
    EXPECT_TRUE(computes({"", kL2Normalization, {stored, 1}, {directions}, 1}));
  }
}

TEST(Normalization, LongQuantizedRowsDoNotOverflow) {
  constexpr std::uint32_t kSize = 65536;
  const cpu::Tensor flat = qu8({1, kSize}, 1, 0, Numbers(kSize, 255));
  EXPECT_TRUE(computes({"", kSoftmax, {flat, 1.0}, {qu8({1, kSize}, 1.0F / 256, 0, Numbers(kSize, 0))}}));
  EXPECT_TRUE(
      computes({"", kL2Normalization, {flat}, {qu8({1, kSize}, 1.0F / 128, 128, Numbers(kSize, 128))}, 1}));
}

// A direct implementation of the fixed-point softmax that Android uses.
Numbers fixed_point_softmax(const Numbers& row, double scale) {
  const auto multiplier = cpu::Multiplier::of(std::min(scale * 0x1p26, 0x1p31 - 1));
  const double largest = std::ranges::max(row);
  std::vector<std::int32_t> exponentials;
  std::uint32_t sum = 0;
  for (const double value : row) {
    const bool counts = largest - value <= std::floor(std::ldexp(31, 26 - multiplier.exponent));
    exponentials.push_back(counts ? cpu::fixed_exp<5>(multiplier.apply(static_cast<int>(value - largest)))
                                  : 0);
    sum += cpu::rounding_shift(exponentials.back(), 12);
  }
  const int zeros = std::countl_zero(sum);
  const std::int32_t reciprocal =
      cpu::fixed_reciprocal_of_one_plus(static_cast<int>((sum << zeros) - (1U << 31)));
  Numbers shares;
  for (const std::int32_t exponential : exponentials)
    shares.push_back(cpu::rounding_shift(cpu::high_product(reciprocal, exponential), 35 - zeros));
  return shares;
}

TEST(Softmax, QuantizedResultsAreExact) {
  for (std::uint32_t seed = 1; seed < 200; ++seed) {
    const float scale = std::ldexp(1.3F, 5 - static_cast<int>(seed % 16));
    const cpu::Tensor row = random_tensor({OperandCode::kTensorQuant8Asymm, {1, seed % 40 + 1}, scale}, seed);
    const Numbers shares = fixed_point_softmax(row.numbers(), scale);
    ASSERT_TRUE(computes({"", kSoftmax, {row, 1.0}, {qu8(row.type.dimensions, 1.0F / 256, 0, shares)}}))
        << seed;
  }
}

TEST(Softmax, QuantizedPairsAreExactForEveryDifference) {
  constexpr float kScale = 0.03F;
  Numbers pairs;
  Numbers shares;
  for (int value = 0; value < 256; ++value) {
    for (const Numbers& pair : {Numbers{1.0 * value, 0}, Numbers{1.0 * value, 255}}) {
      pairs.insert(pairs.end(), pair.begin(), pair.end());
      for (const double share : fixed_point_softmax(pair, kScale)) shares.push_back(share);
    }
  }
  EXPECT_TRUE(computes(
      {"", kSoftmax, {qu8({512, 2}, kScale, 0, pairs), 1.0}, {qu8({512, 2}, 1.0F / 256, 0, shares)}}));
}

TEST(Softmax, SurvivesLargeAndMaskedLogits) {
  const double masked = -std::numeric_limits<double>::infinity();
  EXPECT_TRUE(
      computes({"", kSoftmax, {f32({1, 3}, {1e30, 1e30, masked}), 1.0}, {f32({1, 3}, {0.5, 0.5, 0})}}));
}

TEST(Normalization, RejectsBadParameters) {
  const cpu::Tensor row = f32({1, 2}, {1, 2});
  const cpu::Tensor stored = qu8({1, 2}, 0.5, 0, {1, 2});
  EXPECT_TRUE(fails(kSoftmax, {row, 0.0}, {{}}, "beta is 0"));
  EXPECT_TRUE(fails(kSoftmax, {row, 1.0, 2}, {{}}, "axis is 2"));
  EXPECT_TRUE(fails(kSoftmax, {stored, 1.0}, {stored.type}, "it must have 1/256 and 0"));
  EXPECT_TRUE(fails(kLocalResponseNormalization, {row, -1, 1.0, 1.0, 1.0}, {{}}, "radius is -1"));
  EXPECT_TRUE(fails(kInstanceNormalization, {row, 1.0, 0.0, 1.0, false}, {{}}, "rank 4"));
}

}  // namespace
}  // namespace nnemu::test
