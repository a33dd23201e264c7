#pragma once

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <cstdint>

#include "cpu_ref/math/multiplier.h"

// Fixed-point functions from gemmlowp (fixedpoint/fixedpoint.h). Android uses the same library, so the
// results match it bit for bit. An argument is an int16 or int32 with a sign bit, IntegerBits integer bits,
// and the rest fractional. Results have no integer bits.
namespace nnemu::cpu {

// The value must not be positive.
template <int IntegerBits, class Raw>
Raw fixed_exp(Raw value) {
  return gemmlowp::exp_on_negative_values(gemmlowp::FixedPoint<Raw, IntegerBits>::FromRaw(value)).raw();
}

template <int IntegerBits, class Raw>
Raw fixed_logistic(Raw value) {
  return gemmlowp::logistic(gemmlowp::FixedPoint<Raw, IntegerBits>::FromRaw(value)).raw();
}

template <int IntegerBits, class Raw>
Raw fixed_tanh(Raw value) {
  return gemmlowp::tanh(gemmlowp::FixedPoint<Raw, IntegerBits>::FromRaw(value)).raw();
}

// Returns 1 / (1 + value) for a value in [0, 1) with no integer bits.
inline std::int32_t fixed_reciprocal_of_one_plus(std::int32_t value) {
  return gemmlowp::one_over_one_plus_x_for_x_in_0_1(gemmlowp::FixedPoint<std::int32_t, 0>::FromRaw(value))
      .raw();
}

// Returns 1 / sqrt(value) by five Newton-Raphson iterations in Q3.28 fixed point. Values below 2 give 1. It
// must match TensorFlow Lite's GetInvSqrtQuantizedMultiplierExp bit for bit, because Android's 8-bit
// L2_NORMALIZATION and QUANTIZED_LSTM use that function.
inline Multiplier inverse_square_root(std::int32_t value) {
  if (value <= 1) return {std::numeric_limits<std::int32_t>::max(), 0};
  int shift = 11;
  for (; value >= 1 << 29; value /= 4) ++shift;
  for (; value < 1 << 27; value *= 4) --shift;

  const auto times = [](std::int64_t factor, std::int32_t x) { return saturate<std::int32_t>(factor * x); };
  const std::int32_t half = rounding_shift(value / 2, 1);
  std::int32_t root = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const std::int32_t cube = times(64, high_product(high_product(root, root), root));
    root = times(8, high_product(3 << 27, root) - high_product(half, cube));
  }
  constexpr std::int32_t kHalfRootTwo = 1518500250;
  root = high_product(root, kHalfRootTwo);
  return shift >= 0 ? Multiplier{root, -shift} : Multiplier{root << -shift, 0};
}

}  // namespace nnemu::cpu
