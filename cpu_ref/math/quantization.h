#pragma once

#include <cmath>
#include <cstdint>

#include "cpu_ref/math/saturate.h"
#include "runtime/model/operand_type.h"

namespace nnemu::cpu {

// Affine quantisation, in which a stored number q represents scale * (q - zero_point).
struct Quantization {
  float scale = 1;
  std::int32_t zero_point = 0;

  static Quantization of(const OperandType& type) { return {type.scale, type.zero_point}; }
  bool operator==(const Quantization&) const = default;

  float dequantize(std::int32_t stored) const { return scale * static_cast<float>(stored - zero_point); }

  // Rounds before adding the zero point, as QUANTIZE does. NaN gives the zero point.
  template <std::integral T>
  T quantize(float real) const {
    return saturate<T>(std::int64_t{zero_point} + saturate<std::int32_t>(std::round(real / scale)));
  }

  // Adds the zero point before rounding, as most other operations do. It differs from quantize() at negative
  // halves.
  template <std::integral T>
  T requantize(float real) const {
    return saturate<T>(std::round(real / scale + static_cast<float>(zero_point)));
  }
};

}  // namespace nnemu::cpu
