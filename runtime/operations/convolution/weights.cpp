#include "runtime/operations/convolution/weights.h"

#include <algorithm>
#include <cmath>

namespace nnemu::ops {

Status check_bias(const OperationView& operation, std::uint32_t channels) {
  const OperandType& input = *operation.inputs[0].type;
  const OperandType& weights = *operation.inputs[1].type;
  const OperandType& bias = *operation.inputs[2].type;
  if (bias.rank() != 1 || bias.dimensions[0] != channels)
    return op_failed("bias has shape {}; it must be [{}]", to_string(bias.dimensions), channels);
  if (!is_quantized(input.code)) return {};

  if (bias.zero_point != 0) return op_failed("bias has zero point {}; it must have 0", bias.zero_point);
  if (weights.code == kPerChannel) {
    const std::size_t scales = weights.channels ? weights.channels->scales.size() : 0;
    if (scales == channels) return {};
    return op_failed("filter has {} scales for {} output channels; it must have one for each", scales,
                     channels);
  }
  const double product = input.scale * weights.scale;
  if (std::abs(product - bias.scale) <= 1e-6 * std::min<double>(product, bias.scale)) return {};
  return op_failed(
      "bias has scale {}; it must have {}, the product of the scales of the input and the weights",
      bias.scale, static_cast<float>(product));
}

}  // namespace nnemu::ops
