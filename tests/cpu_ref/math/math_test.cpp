#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/byte_table.h"
#include "cpu_ref/math/fixed_point.h"
#include "cpu_ref/math/float16.h"
#include "cpu_ref/math/quantize_many.h"
#include "cpu_ref/simd/target.h"

namespace nnemu::cpu {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TEST(Multiplier, EncodesAFractionAndAnExponent) {
  EXPECT_EQ(Multiplier::of(0.75).fraction, 3 << 29);
  EXPECT_EQ(Multiplier::of(0.75).exponent, 0);
  EXPECT_EQ(Multiplier::of(1 - 1e-12).fraction, 1 << 30);
  EXPECT_EQ(Multiplier::of(1 - 1e-12).exponent, 1);
  EXPECT_EQ(Multiplier::of(1e-11).apply(2'000'000'000), 0);
  EXPECT_EQ(Multiplier::of(12.5).apply(-8), -100);
  EXPECT_GT(Multiplier::of(kInfinity).apply(5), 1'000'000);
}

TEST(Multiplier, RoundsInEachWay) {
  const auto quarters = [](Rounding rounding) {
    std::vector<int> results;
    for (const int value : {-6, -2, 1, 2, 3, 6, 10})
      results.push_back(Multiplier::of(0.25).apply(value, rounding));
    return results;
  };
  // Double rounding takes 1/4 to 1/2, and then to 1.
  EXPECT_EQ(quarters(Rounding::kDouble), (std::vector{-2, -1, 1, 1, 1, 2, 3}));
  EXPECT_EQ(quarters(Rounding::kSingle), (std::vector{-1, 0, 0, 1, 1, 2, 3}));
  EXPECT_EQ(quarters(Rounding::kHalfEven), (std::vector{-2, 0, 0, 0, 1, 2, 2}));
  EXPECT_EQ(quarters(Rounding::kTruncate), (std::vector{-2, -1, 0, 0, 0, 1, 2}));
}

TEST(FixedPoint, FindsInverseSquareRoots) {
  for (const int value : {2, 3, 100, 65'537, 2'147'483'647}) {
    const Multiplier root = inverse_square_root(value);
    EXPECT_NEAR(std::ldexp(root.fraction, root.exponent - 31) * std::sqrt(value), 1, 1e-4) << value;
  }
}

TEST(ActivationRange, IsLimitedToTheStoredType) {
  const OperandType type{OperandCode::kTensorQuant8AsymmSigned, {1}, 0.02F, -100};
  EXPECT_EQ(activation_range(ops::Activation::kRelu1, type).min, -128);
  EXPECT_EQ(activation_range(ops::Activation::kRelu1, type).max, -50);
  EXPECT_EQ(activation_range(ops::Activation::kRelu6, type).min, -100);
  EXPECT_EQ(activation_range(ops::Activation::kRelu6, type).max, 127);
}

TEST(Half, RoundsToTheNearestWithTiesToEven) {
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const auto low = static_cast<float>(std::bit_cast<Half>(bits));
    const auto high = static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits + 1)));
    const float middle = (low + high) / 2;
    ASSERT_EQ(round_to_half(middle), bits % 2 == 0 ? low : high);
    ASSERT_EQ(round_to_half(std::nextafter(middle, 0.0F)), low);
    ASSERT_EQ(round_to_half(-std::nextafter(middle, kInfinity)), -high);
  }
  EXPECT_EQ(round_to_half(0.1F), 0.0999755859375F);
  EXPECT_EQ(round_to_half(65519.0F), kLargestHalf);
  EXPECT_EQ(round_to_half(65520.0F), kInfinity);
  EXPECT_TRUE(std::isnan(round_to_half(std::nanf(""))));
}

class WholeBuffers : public ::testing::TestWithParam<simd::Target> {
 protected:
  // Returns ties, near ties, and numbers of every magnitude.
  static std::vector<float> edge_case_floats() {
    std::vector<float> values = {kInfinity, -kInfinity, 65520.0F, 1e-7F, 3e38F};
    for (int i = -1200; i <= 1200; ++i) {
      const float value = static_cast<float>(i) / 8;
      values.insert(values.end(),
                    {value, std::nextafter(value, 0.0F), std::pow(1.02F, static_cast<float>(i))});
    }
    return values;
  }

  simd::ScopedTarget use_{GetParam()};
};

TEST_P(WholeBuffers, ConvertFloat16AsSingleValuesDo) {
  const std::vector<float> values = edge_case_floats();
  std::vector<Half> halves(values.size());
  std::vector<float> widened(values.size());
  std::vector<float> rounded(values.size());
  narrow(values.data(), halves.data(), values.size());
  widen(halves.data(), widened.data(), values.size());
  round_to_half(values.data(), rounded.data(), values.size());
  EXPECT_EQ(widened, rounded);
  for (std::size_t i = 0; i < values.size(); ++i)
    ASSERT_EQ(rounded[i], round_to_half(values[i])) << values[i];
}

TEST_P(WholeBuffers, QuantizeAsSingleValuesDo) {
  std::vector<float> values = edge_case_floats();
  values.push_back(std::nanf(""));
  const Quantization quantization{0.5F, 17};
  std::vector<std::int8_t> quantized(values.size());
  std::vector<std::uint8_t> requantized(values.size());
  std::vector<float> real(values.size());
  quantize_many(quantization, values.data(), quantized.data(), values.size());
  requantize_many(quantization, values.data(), requantized.data(), values.size());
  dequantize_many(quantization, quantized.data(), real.data(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(quantized[i], quantization.quantize<std::int8_t>(values[i])) << values[i];
    ASSERT_EQ(requantized[i], quantization.requantize<std::uint8_t>(values[i])) << values[i];
    ASSERT_EQ(real[i], quantization.dequantize(quantized[i]));
  }
}

TEST_P(WholeBuffers, QuantizeToInt16AsSingleValuesDo) {
  std::vector<float> values = edge_case_floats();
  values.push_back(std::nanf(""));
  const Quantization quantization{0.5F, 0};
  std::vector<std::int16_t> quantized(values.size());
  std::vector<float> real(values.size());
  quantize_many(quantization, values.data(), quantized.data(), values.size());
  dequantize_many(quantization, quantized.data(), real.data(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(quantized[i], quantization.quantize<std::int16_t>(values[i])) << values[i];
    ASSERT_EQ(real[i], quantization.dequantize(quantized[i]));
  }
}

TEST_P(WholeBuffers, LookUpEveryEntryOfATable) {
  std::mt19937 generator(1);
  ByteTable::Entries entries;
  for (std::uint8_t& entry : entries) entry = generator();
  std::vector<std::uint8_t> bytes(256 + 7);
  std::iota(bytes.begin(), bytes.end(), 0);
  std::vector<std::uint8_t> results(bytes.size());
  ByteTable(entries).apply(bytes.data(), results.data(), bytes.size());
  for (std::size_t i = 0; i < bytes.size(); ++i) ASSERT_EQ(results[i], entries[bytes[i]]) << i;
}

INSTANTIATE_TEST_SUITE_P(Targets, WholeBuffers, ::testing::ValuesIn(simd::supported_targets()));

}  // namespace
}  // namespace nnemu::cpu
