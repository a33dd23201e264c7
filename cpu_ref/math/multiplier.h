#pragma once

#include <cmath>
#include <cstdint>

#include "cpu_ref/math/numerics.h"
#include "cpu_ref/math/saturate.h"

// How integer hardware multiplies by a real number: by a 31-bit fraction, then by a power of two.
namespace nnemu::cpu {

// value / 2^shift, with halves away from zero. The shift is from 0 to 62.
template <std::signed_integral T>
constexpr T rounding_shift(T value, int shift) {
  if (shift == 0) return value;
  return static_cast<T>((value + (std::int64_t{1} << (shift - 1)) - (value < 0 ? 1 : 0)) >> shift);
}

// The product of two fractions in [-1, 1), with halves up.
constexpr std::int32_t high_product(std::int32_t a, std::int32_t b) {
  return saturate<std::int32_t>((std::int64_t{a} * b + (1 << 30)) >> 31);
}

constexpr std::int16_t high_product16(std::int16_t a, std::int16_t b) {
  return saturate<std::int16_t>((a * b + (1 << 14)) >> 15);
}

// The real number fraction / 2^31 * 2^exponent.
struct Multiplier {
  std::int32_t fraction = 0;
  int exponent = 0;  // From -31 up.

  // What is too small to matter, negative or NaN becomes 0. From 2^31 up every product saturates anyway.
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

  // From the scale of a product to that of its result. Android takes the product in float32.
  static Multiplier of_product(float a_scale, float b_scale, float output_scale) {
    return of(static_cast<double>(a_scale * b_scale) / output_scale);
  }

  constexpr int left_shift() const { return std::clamp(exponent, 0, 31); }
  constexpr int right_shift() const { return std::max(-exponent, 0); }

  // It saturates where the left shift would overflow.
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
