#include "emulator/models/tflite/lowerings/fused.h"

#include "emulator/models/tflite/blocks/arithmetic.h"
#include "emulator/models/tflite/blocks/conversion.h"

namespace nnemu::tflite {

std::int32_t fused_code(fb::Activation activation) {
  if (activation == fb::Activation::TANH) return 0;
  if (activation < fb::Activation::NONE || activation > fb::Activation::RELU6) {
    no_lowering("NNAPI has no fused activation {}", static_cast<int>(activation));
  }
  return static_cast<std::int32_t>(activation);
}

Value after_fused(Emitter& graph, const Value& x, fb::Activation activation) {
  return activation == fb::Activation::TANH ? unary(graph, OperationCode::kTanh, real(graph, x)) : x;
}

Value activate(Emitter& graph, const Value& x, fb::Activation activation) {
  using enum OperationCode;
  if (fused_code(activation) == 0) return after_fused(graph, x, activation);
  const bool is_relu = activation == fb::Activation::RELU;
  const bool is_relu6 = activation == fb::Activation::RELU6;
  if (x.code() != kI32) return unary(graph, is_relu ? kRelu : is_relu6 ? kRelu6 : kRelu1, x);
  const Value raised = binary(graph, kMaximum, x, is_relu || is_relu6 ? 0 : -1);
  return is_relu ? raised : binary(graph, kMinimum, raised, is_relu6 ? 6 : 1);
}

}  // namespace nnemu::tflite
