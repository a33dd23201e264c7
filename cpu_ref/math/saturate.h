#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

namespace nnemu::cpu {

// Clamps an integer to the range of T.
template <std::integral T>
constexpr T saturate(std::signed_integral auto value) {
  return static_cast<T>(
      std::clamp<std::int64_t>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

// Truncates towards zero and clamps to the range of T. Unlike a cast it is defined for every value, and NaN
// gives 0.
template <std::integral T>
T saturate(std::floating_point auto value) {
  if (std::isnan(value)) return 0;
  constexpr auto kMin = static_cast<double>(std::numeric_limits<T>::min());
  constexpr auto kMax = static_cast<double>(std::numeric_limits<T>::max());
  // A double cannot hold the largest 64-bit integer, so clamping to it would still overflow.
  if (sizeof(T) == sizeof(double) && value >= kMax) return std::numeric_limits<T>::max();
  return static_cast<T>(std::clamp<double>(value, kMin, kMax));
}

// Wraps a result to 32 bits as hardware does, without the undefined behaviour of signed overflow.
constexpr std::int32_t wrap(std::int64_t value) { return static_cast<std::int32_t>(value); }

}  // namespace nnemu::cpu
