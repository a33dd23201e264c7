// Operators with one input and a result of the same shape.

#include <array>
#include <numbers>

#include "emulator/models/tflite/lowerings/fused.h"
#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

using enum OperationCode;

// For an operation with no quantised form.
void lower_in_float(const Node& node, Emitter& graph) {
  node.set(unary(graph, node.operation(), real(graph, node.input(0))));
}

void lower_as_declared(const Node& node, Emitter& graph) {
  node.set(unary(graph, node.operation(), node.input(0), node.output_type()));
}

// A result with no scale takes the one that its operation dictates.
void lower_with_fixed_scale(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  node.set(unary(graph, node.operation(), x, {x.code()}));
}

void lower_clamp(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const fb::Activation activation = node.operation() == kRelu    ? fb::Activation::RELU
                                    : node.operation() == kRelu1 ? fb::Activation::RELU_N1_TO_1
                                                                 : fb::Activation::RELU6;
  const bool requantises = x.is_quant8() && !x.type.same_elements(node.output_type());
  node.set(requantises ? binary(graph, kAdd, x, scalar_like(x, 0), node.output_type(), fused_code(activation))
                       : activate(graph, x, activation));
}

void lower_relu_0_to_1(const Node& node, Emitter& graph) {
  node.set(binary(graph, kMinimum, unary(graph, kRelu, real(graph, node.input(0))), 1));
}

void lower_leaky_relu(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const float alpha = node.options<fb::LeakyReluOptions>().alpha();
  node.set(binary(graph, kPrelu, x, scalar_like(x, alpha), node.output_type()));
}

void lower_elu(const Node& node, Emitter& graph) {
  const Value x = real(graph, node.input(0));
  node.set(graph.emit(kElu, {x, 1.0}).as(x.shape()));
}

// x/2 * (1 + tanh(x * (a + b * x * x)))
Value approximate_gelu(Emitter& graph, const Value& x) {
  const double a = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const double b = 0.044715 * a;
  const Value slope = binary(graph, kAdd, binary(graph, kMul, binary(graph, kMul, x, x), b), a);
  const Value gate = binary(graph, kAdd, unary(graph, kTanh, binary(graph, kMul, x, slope)), 1);
  return binary(graph, kMul, binary(graph, kMul, x, 0.5), gate);
}

// NNAPI has no erf, so this is x * logistic(x * P(min(|x| / 5.5, 1)²)). P is a minimax fit that keeps the
// result within 7e-8, before rounding. Scaling x first keeps every term in the range of float16.
Value exact_gelu(Emitter& graph, const Value& x) {
  constexpr double kFittedUpTo = 5.5;
  constexpr std::array kFromHighestPower = {2.76699447,    -6.76027096, 6.64698597, -3.0581666,
                                            -0.0606319594, 2.19822415,  1.59576843};
  const Value scaled = binary(graph, kMul, x, scalar_like(x, 1 / kFittedUpTo), x.element_type(),
                              fused_code(fb::Activation::RELU_N1_TO_1));
  const Value square = binary(graph, kMul, scaled, scaled);
  Value slope = scalar_like(x, kFromHighestPower.front());
  for (const double coefficient : std::span(kFromHighestPower).subspan(1))
    slope = binary(graph, kAdd, binary(graph, kMul, square, slope), coefficient);
  return binary(graph, kMul, x, unary(graph, kLogistic, binary(graph, kMul, x, slope)));
}

void lower_gelu(const Node& node, Emitter& graph) {
  const Value x = real(graph, node.input(0));
  node.set(node.options<fb::GeluOptions>().approximate() ? approximate_gelu(graph, x) : exact_gelu(graph, x));
}

// Halves go to the even neighbour. Adding 0.5 before FLOOR would itself round.
void lower_round(const Node& node, Emitter& graph) {
  const Value x = real(graph, node.input(0));
  const Value below = unary(graph, kFloor, x);
  const Value fraction = binary(graph, kSub, x, below);
  const Value half = binary(graph, kMul, below, 0.5);
  const Value is_odd = binary(graph, kNotEqual, half, unary(graph, kFloor, half), {kB8});
  const Value goes_up = binary(graph, kLogicalOr, compare(graph, kGreater, fraction, 0.5),
                               binary(graph, kLogicalAnd, compare(graph, kEqual, fraction, 0.5), is_odd));
  node.set(select(graph, goes_up, binary(graph, kAdd, below, 1), below, x.element_type()));
}

void lower_sign(const Node& node, Emitter& graph) {
  const Value x = real(graph, node.input(0));
  const Value positive = graph.to_numbers(compare(graph, kGreater, x, 0));
  const Value negative = graph.to_numbers(compare(graph, kLess, x, 0));
  node.set(cast(graph, binary(graph, kSub, positive, negative), x.element_type()));
}

void lower_square(const Node& node, Emitter& graph) {
  const Value x = real(graph, node.input(0));
  node.set(binary(graph, kMul, x, x));
}

void lower_ceil(const Node& node, Emitter& graph) {
  node.set(unary(graph, kNeg, unary(graph, kFloor, unary(graph, kNeg, real(graph, node.input(0))))));
}

// As 1 - 2 sin²(x/2). Halving is exact, whereas adding pi/2 to a large angle would cost it its low digits.
void lower_cos(const Node& node, Emitter& graph) {
  const Value sine = unary(graph, kSin, binary(graph, kMul, real(graph, node.input(0)), 0.5));
  node.set(binary(graph, kAdd, binary(graph, kMul, binary(graph, kMul, sine, sine), -2), 1));
}

void lower_softmax(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const double beta = node.options<fb::SoftmaxOptions>().beta();
  if (beta <= 0) no_lowering("NNAPI needs a positive beta");
  const OperandType result =
      x.is_quant8() ? OperandType{x.code(), {}, 1.0F / 256, x.code() == kQU ? 0 : -128} : x.element_type();
  node.set(graph.emit(kSoftmax, {x, beta}, result).as(x.shape()));
}

void lower_log_softmax(const Node& node, Emitter& graph) {
  const Value x = real(graph, node.input(0));
  node.set(graph.emit(kLogSoftmax, {x, 1.0, -1}).as(x.shape()));
}

void lower_l2_normalization(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  node.set(activate(graph, unary(graph, kL2Normalization, x, {x.code()}),
                    node.options<fb::L2NormOptions>().activation()));
}

void lower_local_response(const Node& node, Emitter& graph) {
  const Value x = real(graph, node.input(0));
  const auto& options = node.options<fb::LocalResponseOptions>();
  node.set(graph
               .emit(kLocalResponseNormalization,
                     {x, options.radius(), options.bias(), options.alpha(), options.beta()})
               .as(x.shape()));
}

// With a quantised input, QUANTIZE requantises.
void lower_change_of_type(const Node& node, Emitter& graph) { node.set(real(graph, node.input(0))); }

// Sparse tensors are expanded as they are read.
void lower_densify(const Node& node, Emitter& /*graph*/) { node.set_unchecked(node.input(0)); }

void lower_cast(const Node& node, Emitter& graph) {
  node.set_copied(cast(graph, node.input(0), node.output_type()));
}

}  // namespace

Lowerings activation_lowerings() {
  using enum fb::Code;
  return {{ABS, lower_in_float, kAbs},
          {NEG, lower_in_float, kNeg},
          {EXP, lower_in_float, kExp},
          {LOG, lower_in_float, kLog},
          {SIN, lower_in_float, kSin},
          {SQRT, lower_in_float, kSqrt},
          {FLOOR, lower_in_float, kFloor},
          {RSQRT, lower_as_declared, kRsqrt},
          {HARD_SWISH, lower_as_declared, kHardSwish},
          {LOGICAL_NOT, lower_as_declared, kLogicalNot},
          {LOGISTIC, lower_with_fixed_scale, kLogistic},
          {TANH, lower_with_fixed_scale, kTanh},
          {RELU, lower_clamp, kRelu},
          {RELU_N1_TO_1, lower_clamp, kRelu1},
          {RELU6, lower_clamp, kRelu6},
          {RELU_0_TO_1, lower_relu_0_to_1},
          {LEAKY_RELU, lower_leaky_relu},
          {ELU, lower_elu},
          {GELU, lower_gelu},
          {SQUARE, lower_square},
          {CEIL, lower_ceil},
          {ROUND, lower_round},
          {SIGN, lower_sign},
          {COS, lower_cos},
          {SOFTMAX, lower_softmax},
          {LOG_SOFTMAX, lower_log_softmax},
          {L2_NORMALIZATION, lower_l2_normalization},
          {LOCAL_RESPONSE_NORMALIZATION, lower_local_response},
          {QUANTIZE, lower_change_of_type},
          {DEQUANTIZE, lower_change_of_type},
          {DENSIFY, lower_densify},
          {CAST, lower_cast}};
}

}  // namespace nnemu::tflite
