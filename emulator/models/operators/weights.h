#pragma once

#include <optional>

#include "emulator/models/lowering/lowering.h"

namespace nnemu::source {

// The operands of a convolution or a matrix product, in types that one kernel takes together. 8-bit inputs
// with 8-bit weights stay integers. Every other mixture, such as int16 inputs or 8-bit weights on a float
// input, is computed in floating point.
struct WeightedOperands {
  // Reads the weights from argument 1 and any bias from argument 2. `input` is argument 0, in any layout.
  // `has_integer_kernel` is false if the operation that will be emitted cannot take integers.
  WeightedOperands(const Lowering& node, Emitter& emitter, Value input, bool has_integer_kernel);

  // Returns the bias, or zeros if there is none.
  Value bias_or_zeros(Emitter& emitter, std::uint32_t channels) const;

  Value x;
  Value weights;
  std::optional<Value> bias;
  // The type in which the operation should give its result, which may differ from that of the node's output.
  OperandType result;
};

}  // namespace nnemu::source
