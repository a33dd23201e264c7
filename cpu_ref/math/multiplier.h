#pragma once

#include <cmath>
#include <cstdint>

#include "cpu_ref/math/numerics.h"
#include "cpu_ref/math/saturate.h"

// Fixed-point requantisation, which multiplies an integer by a real number as a 31-bit fraction and a power
// of two. The scheme is from Jacob et al., "Quantization and Training of Neural Networks for Efficient
// Integer-Arithmetic-Only Inference" (2018). With Rounding::kDouble, the results must match gemmlowp and
// TensorFlow Lite bit for bit, because Android uses them.
namespace nnemu::cpu {

// Returns value / 2^shift with halves rounded away from zero, like gemmlowp's RoundingDivideByPOT. The shift
// is from 0 to 62.
template <std::signed_integral T>
constexpr T rounding_shift(T value, int shift) {
  if (shift == 0) return value;
  return static_cast<T>((value + (std::int64_t{1} << (shift - 1)) - (value < 0 ? 1 : 0)) >> shift);
}

// Multiplies two fractions in [-1, 1) and rounds halves up, like gemmlowp's
// SaturatingRoundingDoublingHighMul.
constexpr std::int32_t high_product(std::int32_t a, std::int32_t b) {
  return saturate<std::int32_t>((std::int64_t{a} * b + (1 << 30)) >> 31);
}

constexpr std::int16_t high_product16(std::int16_t a, std::int16_t b) {
  return saturate<std::int16_t>((a * b + (1 << 14)) >> 15);
}

// Represents the real number fraction / 2^31 * 2^exponent.
struct Multiplier {
  std::int32_t fraction = 0;
  int exponent = 0;  // It is at least -31.

  // Converts a real number, like TensorFlow Lite's QuantizeMultiplier. A number that is negative, NaN or too
  // small to matter becomes 0. Numbers are capped at 2^31, where every product already saturates.
  static Multiplier of(double real) {
    if (!(real > 0)) return {};
    int exponent = 0;
    auto fraction = std::llround(std::ldexp(std::frexp(std::min(real, 0x1p31), &exponent), 31));
    if (fraction == std::int64_t{1} << 31) {
      fraction /= 2;
      ++exponent;
    }
    return exponent < -31 ? Multiplier{} : Multiplier{static_cast<std::int32_t>(fraction), exponent};
  }

  // Returns a_scale * b_scale / output_scale. The product is computed in float32 to match Android.
  static Multiplier of_product(float a_scale, float b_scale, float output_scale) {
    return of(static_cast<double>(a_scale * b_scale) / output_scale);
  }

  constexpr int left_shift() const { return std::clamp(exponent, 0, 31); }
  constexpr int right_shift() const { return std::max(-exponent, 0); }

  // Multiplies a value, like TensorFlow Lite's MultiplyByQuantizedMultiplier. It saturates if the left shift
  // overflows.
  constexpr std::int32_t apply(std::int32_t value, Rounding rounding = Rounding::kDouble) const {
    const auto shifted = saturate<std::int32_t>(std::int64_t{value} << left_shift());
    if (rounding == Rounding::kDouble) return rounding_shift(high_product(shifted, fraction), right_shift());
    const int shift = 31 + right_shift();
    const std::int64_t product = std::int64_t{shifted} * fraction;
    const std::int64_t half = std::int64_t{1} << (shift - 1);
    std::int64_t nudge = 0;
    if (rounding == Rounding::kSingle) nudge = half;
    if (rounding == Rounding::kHalfEven) nudge = half - 1 + ((product >> shift) & 1);
    return saturate<std::int32_t>((product + nudge) >> shift);
  }
};

}  // namespace nnemu::cpu
