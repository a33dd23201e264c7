#include "runtime/model/float16.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nnemu {
namespace {

constexpr int kFractionBits = 10;
constexpr int kLowestExponent = -14;
constexpr int kHalfSign = 0x8000;
constexpr int kHalfInfinity = 0x7c00;
constexpr int kHalfNan = 0x7e00;

}  // namespace

float from_float16_bits(std::uint16_t bits) {
  const int magnitude = bits & ~kHalfSign;
  if (magnitude > kHalfInfinity) return std::numeric_limits<float>::quiet_NaN();
  const int binade = std::max(magnitude >> kFractionBits, 1) - 1;  // Subnormals have the step of the first.
  const auto steps = static_cast<float>(magnitude - (binade << kFractionBits));
  const float value = magnitude == kHalfInfinity
                          ? std::numeric_limits<float>::infinity()
                          : std::ldexp(steps, binade + kLowestExponent - kFractionBits);
  return (bits & kHalfSign) != 0 ? -value : value;
}

std::uint16_t to_float16_bits(double value) {
  if (std::isnan(value)) return kHalfNan;
  const double size = std::clamp(std::abs(value), 0x1p-30, 0x1p16);  // These round to 0 and to infinity.
  const int exponent = std::max(std::ilogb(size), kLowestExponent);
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, kFractionBits - exponent)));
  const int magnitude = ((exponent - kLowestExponent) << kFractionBits) + steps;
  return static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? kHalfSign : 0));
}

}  // namespace nnemu
