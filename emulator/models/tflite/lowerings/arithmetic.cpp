// Element-wise operators with several inputs.

#include "emulator/models/tflite/lowerings/fused.h"
#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

using enum OperationCode;

fb::Activation arithmetic_activation(const Node& node) {
  switch (node.operation()) {
    case kAdd:
      return node.options<fb::AddOptions>().activation();
    case kSub:
      return node.options<fb::SubOptions>().activation();
    case kMul:
      return node.options<fb::MulOptions>().activation();
    default:
      return node.options<fb::DivOptions>().activation();
  }
}

void lower_arithmetic(const Node& node, Emitter& graph) {
  const OperationCode code = node.operation();
  const fb::Activation activation = arithmetic_activation(node);
  Value a = node.input(0);
  Value b = node.input(1);
  if (a.code() == kI32) {
    node.set(activate(graph, code == kDiv ? truncated_quotient(graph, a, b) : binary(graph, code, a, b),
                      activation));
    return;
  }
  OperandType result = node.output_type();
  const bool lacks_quantised_form =
      code == kDiv || (code == kMul && result.scale <= a.type.scale * b.type.scale);
  if (a.is_quant8() && lacks_quantised_form) {
    a = real(graph, a);
    b = real(graph, b);
    result = {kF32};
  }
  node.set(after_fused(graph, binary(graph, code, a, b, result, fused_code(activation)), activation));
}

void lower_binary(const Node& node, Emitter& graph) {
  node.set(binary(graph, node.operation(), node.input(0), node.input(1), node.output_type()));
}

// In float, because an 8-bit difference would lose most of its precision when squared.
void lower_squared_difference(const Node& node, Emitter& graph) {
  const Value a = real(graph, node.input(0));
  const Value difference = binary(graph, kSub, a, real(graph, node.input(1)));
  node.set(binary(graph, kMul, difference, difference));
}

void lower_floor_div(const Node& node, Emitter& graph) {
  node.set(floored_division(graph, node.input(0), node.input(1)).quotient);
}

void lower_floor_mod(const Node& node, Emitter& graph) {
  node.set(floored_division(graph, node.input(0), node.input(1)).remainder);
}

void lower_add_n(const Node& node, Emitter& graph) {
  Value sum = real(graph, node.input(0));
  for (std::size_t at = 1; at < node.input_count(); ++at)
    sum = binary(graph, kAdd, sum, real(graph, node.input(at)));
  node.set(sum);
}

void lower_select_v2(const Node& node, Emitter& graph) {
  node.set(select(graph, node.input(0), node.input(1), node.input(2), node.output_type()));
}

// A condition of rank 1 runs along the first dimension.
void lower_select(const Node& node, Emitter& graph) {
  const Value a = node.input(1);
  Value condition = node.input(0);
  if (condition.rank() == 1 && a.rank() > 1) {
    condition = condition.as(with_size(Dimensions(a.rank(), 1), 0, condition.dimension(0)));
  }
  node.set(select(graph, condition, a, node.input(2), node.output_type()));
}

}  // namespace

Lowerings arithmetic_lowerings() {
  using enum fb::Code;
  return {{ADD, lower_arithmetic, kAdd},
          {SUB, lower_arithmetic, kSub},
          {MUL, lower_arithmetic, kMul},
          {DIV, lower_arithmetic, kDiv},
          {MAXIMUM, lower_binary, kMaximum},
          {MINIMUM, lower_binary, kMinimum},
          {POW, lower_binary, kPow},
          {PRELU, lower_binary, kPrelu},
          {EQUAL, lower_binary, kEqual},
          {NOT_EQUAL, lower_binary, kNotEqual},
          {LESS, lower_binary, kLess},
          {LESS_EQUAL, lower_binary, kLessEqual},
          {GREATER, lower_binary, kGreater},
          {GREATER_EQUAL, lower_binary, kGreaterEqual},
          {LOGICAL_AND, lower_binary, kLogicalAnd},
          {LOGICAL_OR, lower_binary, kLogicalOr},
          {SQUARED_DIFFERENCE, lower_squared_difference},
          {FLOOR_DIV, lower_floor_div},
          {FLOOR_MOD, lower_floor_mod},
          {ADD_N, lower_add_n},
          {SELECT, lower_select},
          {SELECT_V2, lower_select_v2}};
}

}  // namespace nnemu::tflite
