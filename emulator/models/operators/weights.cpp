#include "emulator/models/operators/weights.h"

#include <utility>
#include <vector>

#include "emulator/models/lowering/constants.h"
#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/conversion.h"

namespace nnemu::source {
namespace {

// An integer bias counts in steps of the input's scale times the weights', whatever scale the file gives it.
Value real_bias(const Lowering& node, Emitter& emitter, const Value& bias) {
  const std::vector<float>& weight_scales = node.input_tensor(1).quantization.scales;
  const float input_scale = node.input_tensor(0).quantization.scale();
  if (!is_plain_integer(bias.code()) || input_scale == 0 || weight_scales.empty())
    return real_weights(emitter, bias);
  std::vector<double> steps;
  steps.reserve(weight_scales.size());
  for (const float scale : weight_scales) steps.push_back(double{input_scale} * usable_scale(scale));
  return binary(emitter, OperationCode::kMul, cast(emitter, bias, {kF32}),
                constant_of({kF32, {to_size(std::ssize(steps))}}, steps));
}

}  // namespace

WeightedOperands::WeightedOperands(const Lowering& node, Emitter& emitter, Value input,
                                   bool has_integer_kernel)
    : x(std::move(input)), weights(node.input(1)), bias(node.optional_input(2)), result(node.output_type()) {
  if (has_integer_kernel && x.is_quant8() && weights.is_quant8() && weights.constant &&
      weights.code() != x.code()) {
    // The kernels want both signed or both unsigned. Moving the zero point keeps every value exact.
    const std::int32_t shift = x.code() == kQU ? 128 : -128;
    weights = emitter.emit(ops::internal::kCast, {weights},
                           {x.code(), {}, weights.type.scale, weights.type.zero_point + shift});
  }
  const bool is_8_bit = x.is_quant8() && result.code == x.code() &&
                        (weights.code() == x.code() || weights.code() == kPerChannel);
  // The operands stay as they are for an 8-bit kernel, and also if x is neither quantised nor float32.
  if (is_8_bit && has_integer_kernel && (!bias || bias->code() == kI32)) return;
  if (!is_quantized(x.code()) && x.code() != kF32) return;

  weights = x.code() == kF32 ? real_weights(emitter, weights) : convert(emitter, weights, {kF32});
  x = real(emitter, x);
  if (bias) bias = real_bias(node, emitter, *bias);
  result = {kF32};
}

Value WeightedOperands::bias_or_zeros(Emitter& emitter, std::uint32_t channels) const {
  // NNAPI holds the scale of a bias to a far tighter rule than TFLite does.
  const OperandType type = x.is_quant8() ? OperandType{kI32, {channels}, x.type.scale * weights.type.scale}
                                         : OperandType{x.code(), {channels}};
  return bias ? relabel(emitter, *bias, type).as({channels}) : emitter.filled(type, 0);
}

}  // namespace nnemu::source
