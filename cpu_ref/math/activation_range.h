#pragma once

#include <algorithm>
#include <limits>

#include "cpu_ref/math/quantization.h"
#include "runtime/operations/activation.h"

namespace nnemu::cpu {

template <class T>
struct Range {
  T min;
  T max;

  // Returns NaN unchanged.
  constexpr T clamp(T value) const { return std::min(std::max(value, min), max); }
};

// Returns the range that a fused activation clamps to. It is finite even with no activation.
constexpr Range<float> activation_range(ops::Activation activation) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  switch (activation) {
    case ops::Activation::kRelu:
      return {0, kLargest};
    case ops::Activation::kRelu1:
      return {-1, 1};
    case ops::Activation::kRelu6:
      return {0, 6};
    default:
      return {-kLargest, kLargest};
  }
}

// Returns the range in the quantised values of an 8-bit output, including its zero point.
inline Range<std::int32_t> activation_range(ops::Activation activation, const OperandType& output) {
  const auto stored = [&](float real) -> std::int32_t {
    const auto quantization = Quantization::of(output);
    if (output.code == OperandCode::kTensorQuant8Asymm) return quantization.quantize<std::uint8_t>(real);
    return quantization.quantize<std::int8_t>(real);
  };
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Range<float> real = activation_range(activation);
  // A bound outside [-1, 6] means that the activation has no limit on that side, so it becomes the limit of
  // the 8-bit type.
  return {stored(real.min < -1 ? -kInfinity : real.min), stored(real.max > 6 ? kInfinity : real.max)};
}

}  // namespace nnemu::cpu
