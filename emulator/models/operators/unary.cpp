#include "emulator/models/operators/unary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "emulator/models/lowering/layout.h"
#include "emulator/models/lowering/lowering.h"
#include "emulator/models/operators/activation.h"

namespace nnemu::source {
namespace {

using enum OperationCode;
using ops::internal::UnaryFunction;

// Gives the output the shape of argument 0.
void infer_unary(Inference& node, WorkClass kind) {
  node.set_shape(node.shape(0));
  node.set_work(kind);
}

template <class Function>
void lower_unary(const Lowering& node, Emitter& emitter, const Function& function) {
  if (node.type(0) == ElementType::kComplex64) unsupported("its input is complex");
  node.set(in_source_layout(emitter, {node.input(0)}, [&](const Values& in, const Integers& /*axes*/) {
    return convert(emitter, function(in[0]), node.output_type());
  }));
}

// Computes x/2 * (1 + tanh(x * (a + b * x * x))).
Value approximate_gelu(Emitter& emitter, const Value& x) {
  const double a = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const double b = 0.044715 * a;
  const Value slope = binary(emitter, kAdd, binary(emitter, kMul, binary(emitter, kMul, x, x), b), a);
  const Value gate = binary(emitter, kAdd, unary(emitter, kTanh, binary(emitter, kMul, x, slope)), 1);
  return binary(emitter, kMul, binary(emitter, kMul, x, 0.5), gate);
}

// NNAPI has no erf, so this is x * logistic(x * P(min(|x| / 5.5, 1)²)). P is a minimax fit that keeps the
// result within 7e-8, before rounding. Scaling x first keeps every term in the range of float16.
Value exact_gelu(Emitter& emitter, const Value& x) {
  constexpr double kFittedUpTo = 5.5;
  constexpr std::array kFromHighestPower = {2.76699447,    -6.76027096, 6.64698597, -3.0581666,
                                            -0.0606319594, 2.19822415,  1.59576843};
  const Value scaled = binary(emitter, kMul, x, scalar_like(x, 1 / kFittedUpTo), x.element_type(),
                              fused_code(Activation::kRelu1));
  const Value square = binary(emitter, kMul, scaled, scaled);
  Value slope = scalar_like(x, kFromHighestPower.front());
  for (const double coefficient : std::span(kFromHighestPower).subspan(1))
    slope = binary(emitter, kAdd, binary(emitter, kMul, square, slope), coefficient);
  return binary(emitter, kMul, x, unary(emitter, kLogistic, binary(emitter, kMul, x, slope)));
}

// Halves go to the even neighbour. Adding 0.5 before FLOOR would be wrong, because that sum is itself
// rounded.
Value nnapi_round(Emitter& emitter, const Value& x) {
  const Value below = unary(emitter, kFloor, x);
  const Value fraction = binary(emitter, kSub, x, below);
  const Value half = binary(emitter, kMul, below, 0.5);
  const Value is_odd = binary(emitter, kNotEqual, half, unary(emitter, kFloor, half), {kB8});
  const Value goes_up = binary(emitter, kLogicalOr, compare(emitter, kGreater, fraction, 0.5),
                               binary(emitter, kLogicalAnd, compare(emitter, kEqual, fraction, 0.5), is_odd));
  return select(emitter, goes_up, binary(emitter, kAdd, below, 1), below, x.element_type());
}

Value nnapi_sign(Emitter& emitter, const Value& x) {
  const Value positive = emitter.to_numbers(compare(emitter, kGreater, x, 0));
  const Value negative = emitter.to_numbers(compare(emitter, kLess, x, 0));
  return cast(emitter, binary(emitter, kSub, positive, negative), x.element_type());
}

// Computes 1 - 2 sin²(x/2). Halving is exact, whereas adding pi/2 to a large angle would lose its low digits.
Value nnapi_cos(Emitter& emitter, const Value& x) {
  const Value sine = unary(emitter, kSin, binary(emitter, kMul, x, 0.5));
  return binary(emitter, kAdd, binary(emitter, kMul, binary(emitter, kMul, sine, sine), -2), 1);
}

// Lowers RELU and its bounded forms, whose output may have another scale than their input. NNAPI's RELU
// cannot change the scale, so that case is an ADD of zero with a fused activation.
Value clamped(Emitter& emitter, const Value& x, Activation activation, const OperandType& result) {
  const bool requantises = is_quantized(x.code()) && !x.type.same_elements(result);
  return requantises ? binary(emitter, kAdd, x, scalar_like(x, 0), result, fused_code(activation))
                     : activate(emitter, x, activation);
}

constexpr double kLowestInt16 = -32768;
constexpr double kHighestInt16 = 32767;
constexpr std::uint32_t kInt16Count = 1 << 16;

bool has_int16_table(Unary::Function function) {
  using Function = Unary::Function;
  return function == Function::kExp || function == Function::kLog || function == Function::kRsqrt;
}

// Returns the function's value in steps of the result. It is always finite, so that samples can be
// subtracted.
double int16_sample(Unary::Function function, double x, double result_scale) {
  constexpr double kLargestExponent = 80;
  if (function == Unary::Function::kExp) return std::exp(std::min(x, kLargestExponent)) / result_scale;
  if (function == Unary::Function::kLog) return x > 0 ? std::log(x) / result_scale : kLowestInt16;
  return x > 0 ? 1 / std::sqrt(x) / result_scale : kHighestInt16;
}

// Returns the result for every int16 input, from the lowest. The results lie on 512 straight segments, and
// are within one step of those measured from TFLite 2.19.
std::vector<double> interpolated_int16_results(Unary::Function function, double input_scale,
                                               double result_scale) {
  constexpr std::uint32_t kSegments = 512;
  constexpr std::uint32_t kSegmentLength = kInt16Count / kSegments;
  // The segments span the 65,535 steps of each range, but are addressed as if it had 65,536.
  constexpr double kStretch = kInt16Count / (kHighestInt16 - kLowestInt16);
  const auto sample = [&](double segment) {
    const double x = input_scale * (kLowestInt16 + segment * kSegmentLength / kStretch);
    return int16_sample(function, x, result_scale) * kStretch;
  };
  // The start of a segment is moved by half of the error at its middle, so that the two share that error.
  const auto start_of = [&](std::uint32_t segment) {
    const double start = std::round(sample(segment));
    const double error = segment == kSegments ? 0
                                              : std::round((start + sample(segment + 1)) / 2) -
                                                    std::round(sample(segment + 0.5));
    return std::clamp(start - std::round(error / 2), kLowestInt16, kHighestInt16);
  };
  std::vector<double> results;
  results.reserve(kInt16Count);
  for (std::uint32_t segment = 0; segment < kSegments; ++segment) {
    const double start = start_of(segment);
    const double slope = (start_of(segment + 1) - start) / kSegmentLength;
    for (std::uint32_t at = 0; at < kSegmentLength; ++at)
      results.push_back(std::floor(start + slope * at + 0.5));
  }
  return results;
}

Value interpolate_int16(Emitter& emitter, Unary::Function function, const Value& x,
                        const OperandType& result) {
  emitter.budget().allocate(kInt16Count * sizeof(std::int16_t));
  const Value table = constant_of(result.with_dimensions({kInt16Count}),
                                  interpolated_int16_results(function, x.type.scale, result.scale));
  return gather(emitter, table, 0, binary(emitter, kSub, cast(emitter, x, {kI32}), kLowestInt16));
}

Value apply_unary(Emitter& emitter, Unary::Function function, const Value& x, const OperandType& result) {
  using Function = Unary::Function;
  const auto in_float = [&](OperationCode code) { return unary(emitter, code, real(emitter, x)); };
  // NNAPI dictates the scale of these results, and chooses it when none is given.
  const auto with_fixed_scale = [&](OperationCode code) {
    return unary(emitter, code, x, emitter.suits_nnapi(x) ? OperandType{x.code()} : result);
  };
  // Builds the function from NNAPI's operations with `compose` if those are preferred, and otherwise emits
  // one internal operation.
  const auto nnapi_or = [&](UnaryFunction internal, Value (*compose)(Emitter&, const Value&)) {
    return emitter.prefers_nnapi() ? compose(emitter, real(emitter, x)) : unary(emitter, internal, x, result);
  };
  switch (function) {
    case Function::kAbs:
      return in_float(kAbs);
    case Function::kNeg:
      return in_float(kNeg);
    case Function::kExp:
      return in_float(kExp);
    case Function::kLog:
      return in_float(kLog);
    case Function::kSin:
      return in_float(kSin);
    case Function::kSqrt:
      return in_float(kSqrt);
    case Function::kFloor:
      return in_float(kFloor);
    case Function::kRsqrt:
      return unary(emitter, kRsqrt, x, result);
    case Function::kHardSwish:
      return unary(emitter, kHardSwish, x, result);
    case Function::kLogicalNot:
      return unary(emitter, kLogicalNot, x, result);
    case Function::kLogistic:
      return with_fixed_scale(kLogistic);
    case Function::kTanh:
      return with_fixed_scale(kTanh);
    case Function::kRelu:
      return clamped(emitter, x, Activation::kRelu, result);
    case Function::kRelu1:
      return clamped(emitter, x, Activation::kRelu1, result);
    case Function::kRelu6:
      return clamped(emitter, x, Activation::kRelu6, result);
    case Function::kRelu0To1:
      return binary(emitter, kMinimum, in_float(kRelu), 1);
    case Function::kRound:
      return nnapi_or(UnaryFunction::kRound, nnapi_round);
    case Function::kSign:
      return nnapi_or(UnaryFunction::kSign, nnapi_sign);
    case Function::kCos:
      return nnapi_or(UnaryFunction::kCos, nnapi_cos);
    case Function::kSquare:
      return nnapi_or(UnaryFunction::kSquare,
                      [](Emitter& to, const Value& y) { return binary(to, kMul, y, y); });
    case Function::kCeil:
      return nnapi_or(UnaryFunction::kCeil, [](Emitter& to, const Value& y) {
        return unary(to, kNeg, unary(to, kFloor, unary(to, kNeg, y)));
      });
  }
  unsupported("its function is not known");
}

}  // namespace

void Unary::infer(Inference& node) const {
  infer_unary(node, function >= Function::kExp ? WorkClass::kTranscendental : WorkClass::kElementwise);
}

void Unary::lower(const Lowering& node, Emitter& emitter) const {
  const OperandType result = node.output_type();
  lower_unary(node, emitter, [&](const Value& x) {
    if (interpolates_int16 && has_int16_table(function) && x.code() == kS16 && result.code == kS16)
      return interpolate_int16(emitter, function, x, result);
    return apply_unary(emitter, function, x, result);
  });
}

void LeakyRelu::infer(Inference& node) const { infer_unary(node, WorkClass::kElementwise); }

void LeakyRelu::lower(const Lowering& node, Emitter& emitter) const {
  lower_unary(node, emitter, [&](const Value& x) {
    if (emitter.suits_nnapi(x)) return binary(emitter, kPrelu, x, scalar_like(x, alpha), node.output_type());
    return unary(emitter, UnaryFunction::kLeakyRelu, x, node.output_type(), alpha);
  });
}

void Elu::infer(Inference& node) const { infer_unary(node, WorkClass::kTranscendental); }

void Elu::lower(const Lowering& node, Emitter& emitter) const {
  lower_unary(node, emitter, [&](const Value& x) {
    if (emitter.prefers_nnapi()) return emitter.emit(kElu, {real(emitter, x), double{alpha}}).as(x.shape());
    return unary(emitter, UnaryFunction::kElu, x, node.output_type(), alpha);
  });
}

void Gelu::infer(Inference& node) const { infer_unary(node, WorkClass::kTranscendental); }

void Gelu::lower(const Lowering& node, Emitter& emitter) const {
  lower_unary(node, emitter, [&](const Value& x) {
    if (emitter.prefers_nnapi())
      return (approximate ? approximate_gelu : exact_gelu)(emitter, real(emitter, x));
    return unary(emitter, approximate ? UnaryFunction::kGeluTanh : UnaryFunction::kGelu, x,
                 node.output_type());
  });
}

}  // namespace nnemu::source
