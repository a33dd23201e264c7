#include "emulator/models/operators/activation.h"

#include "emulator/models/lowering/lowering.h"

namespace nnemu::source {

std::int32_t fused_code(Activation activation) {
  if (activation == Activation::kTanh) return 0;
  if (activation > Activation::kRelu6)
    unsupported("its fused activation {} is not known", static_cast<int>(activation));
  return static_cast<std::int32_t>(activation);
}

Value after_fused(Emitter& emitter, const Value& x, Activation activation) {
  return activation == Activation::kTanh ? unary(emitter, OperationCode::kTanh, real(emitter, x)) : x;
}

Value activate(Emitter& emitter, const Value& x, Activation activation) {
  return after_fused(emitter, clamp_as_fused(emitter, x, fused_code(activation)), activation);
}

}  // namespace nnemu::source
