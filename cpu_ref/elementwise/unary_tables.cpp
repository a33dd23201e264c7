#include "cpu_ref/elementwise/unary_tables.h"

#include <cmath>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/element_type.h"
#include "cpu_ref/math/fixed_point.h"
#include "runtime/operations/elementwise/elementwise.h"

namespace nnemu::cpu {
namespace {

// The `_steps` functions take and return quantised values minus their zero points. They must match TensorFlow
// Lite's 8-bit reference kernels bit for bit, because Android uses those. kBeyondRange is large enough to
// saturate any 8-bit result.
constexpr std::int32_t kBeyondRange = 1024;

std::int32_t sigmoid_steps(const OperationView& operation, std::int32_t steps) {
  constexpr int kBits = ops::kSigmoidIntegerBits;
  const auto multiplier = Multiplier::of(ops::sigmoid_input_multiplier(*operation.inputs[0].type));
  constexpr std::int64_t kLargestInput = std::int64_t{(1 << kBits) - 1} << (31 - kBits);
  const std::int64_t radius = kLargestInput >> multiplier.exponent;
  if (steps <= -radius) return -kBeyondRange;
  if (steps >= radius) return kBeyondRange;
  const std::int32_t x = multiplier.apply(steps);
  // The functions return 31 fractional bits. The output's scale is 1/128 for TANH and 1/256 for LOGISTIC.
  return operation.code == OperationCode::kTanh ? rounding_shift(fixed_tanh<kBits>(x), 24)
                                                : rounding_shift(fixed_logistic<kBits>(x), 23);
}

// Rounds the multiplier's 32-bit fraction to 16 bits.
std::int16_t short_fraction(Multiplier multiplier) {
  return saturate<std::int16_t>((std::int64_t{multiplier.fraction} + (1 << 15)) >> 16);
}

// Computes x / 3 in 16-bit fixed point, where it saturates at -1 and 1. That gives the ramp that multiplies
// x.
std::int32_t hard_swish_steps(const OperationView& operation, std::int32_t steps) {
  const auto to_output = Multiplier::of(ops::hard_swish_output_multiplier(operation));
  const auto to_third =
      Multiplier::of(std::ldexp(operation.inputs[0].type->scale, -ops::kHardSwishExtraBits) / (3.0F / 32768));
  const auto x = static_cast<std::int16_t>(steps * (1 << ops::kHardSwishExtraBits));

  std::int16_t third = 0;
  if (to_third.exponent > 0) {
    const auto shifted = saturate<std::int16_t>(std::int64_t{x} << (to_third.exponent - 1));
    third = saturate<std::int16_t>(2 * high_product16(shifted, short_fraction(to_third)));
  } else {
    third = rounding_shift(high_product16(x, short_fraction(to_third)), to_third.right_shift());
  }
  const std::int32_t ramp = (third + (1 << 15)) / 2;
  return rounding_shift(ramp * high_product16(x, short_fraction(to_output)) / (1 << 15),
                        to_output.right_shift());
}

template <class Byte>
Byte unary_result(const OperationView& operation, Byte stored) {
  const auto input = Quantization::of(*operation.inputs[0].type);
  const auto output = Quantization::of(operation.outputs[0]);
  switch (operation.code) {
    case OperationCode::kLogistic:
    case OperationCode::kTanh:
      return saturate<Byte>(output.zero_point + sigmoid_steps(operation, stored - input.zero_point));
    case OperationCode::kHardSwish:
      return saturate<Byte>(output.zero_point + hard_swish_steps(operation, stored - input.zero_point));
    case OperationCode::kRsqrt:
      return output.quantize<Byte>(1 / std::sqrt(input.dequantize(stored)));
    case OperationCode::kLogicalNot:
      return stored == 0 ? 1 : 0;
    default:
      return static_cast<Byte>(
          activation_range(activation_of(operation.code), operation.outputs[0]).clamp(stored));
  }
}

}  // namespace

ops::Activation activation_of(OperationCode code) {
  if (code == OperationCode::kRelu) return ops::Activation::kRelu;
  if (code == OperationCode::kRelu1) return ops::Activation::kRelu1;
  return code == OperationCode::kRelu6 ? ops::Activation::kRelu6 : ops::Activation::kNone;
}

bool has_unary_table(OperationCode code) {
  using enum OperationCode;
  return activation_of(code) != ops::Activation::kNone || code == kLogistic || code == kTanh ||
         code == kHardSwish || code == kRsqrt || code == kLogicalNot;
}

ByteTable unary_table(const OperationView& operation) {
  return with_quant8(operation.inputs[0].code(), [&]<class Byte>() {
    return ByteTable::of<Byte>([&](Byte stored) { return unary_result(operation, stored); });
  });
}

}  // namespace nnemu::cpu
