#pragma once

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::ops {

// The fused activation that many operations apply to their result. The values match the C API.
enum class Activation : std::int32_t { kNone = 0, kRelu = 1, kRelu1 = 2, kRelu6 = 3 };

inline Result<Activation> decode_activation(const OperandView& input) {
  const std::int32_t code = input.integer();
  if (code < 0 || code > 3) return op_failed("activation is {}; it must be 0, 1, 2 or 3", code);
  return static_cast<Activation>(code);
}

}  // namespace nnemu::ops
