#include "emulator/models/lowering/arithmetic.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "emulator/models/graph/errors.h"
#include "emulator/models/lowering/conversion.h"
#include "emulator/models/lowering/movement.h"

namespace nnemu::source {
namespace {

using ops::internal::BinaryFunction;
using ops::internal::Comparison;
using ops::internal::parameter;
using ops::internal::UnaryFunction;

// Gives two operands of high rank shapes that NNAPI can broadcast, by merging neighbouring dimensions that
// broadcast alike. If that is not enough, both are expanded in full.
void lower_rank(Emitter& emitter, Value& a, Value& b, const Dimensions& shape) {
  const Dimensions a_shape = with_rank(a.shape(), shape.size());
  const Dimensions b_shape = with_rank(b.shape(), shape.size());
  Dimensions a_merged;
  Dimensions b_merged;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (a_merged.empty() || (a_merged.back() == 1) != (a_shape[axis] == 1) ||
        (b_merged.back() == 1) != (b_shape[axis] == 1)) {
      a_merged.push_back(1);
      b_merged.push_back(1);
    }
    a_merged.back() *= a_shape[axis];
    b_merged.back() *= b_shape[axis];
  }
  const bool fits = a_merged.size() <= kCarriedRank;
  a = fits ? a.as(a_merged) : broadcast_to(emitter, a, shape);
  b = fits ? b.as(b_merged) : broadcast_to(emitter, b, shape);
}

// Splits a float into two of 12 bits each, whose products a float32 holds exactly (Veltkamp's method). It
// scales down where the usual form scales up, so that it cannot overflow on a device that computes in
// float16.
std::array<Value, 2> halves_of(Emitter& emitter, const Value& x) {
  using enum OperationCode;
  constexpr double kShift = 1 << 12;
  const Value small = binary(emitter, kMul, x, 1 / kShift);
  const Value sum = binary(emitter, kAdd, x, small);
  const Value high =
      binary(emitter, kMul, binary(emitter, kSub, sum, binary(emitter, kSub, sum, small)), kShift);
  return {high, binary(emitter, kSub, x, high)};
}

template <class Function, std::size_t Count>
std::optional<Function> internal_form(const std::pair<OperationCode, Function> (&table)[Count],
                                      OperationCode code) {
  const auto* found = std::ranges::find(table, code, &std::pair<OperationCode, Function>::first);
  return found == std::end(table) ? std::nullopt : std::optional(found->second);
}

constexpr std::pair<OperationCode, UnaryFunction> kUnaryForms[] = {
    {OperationCode::kAbs, UnaryFunction::kAbs},        {OperationCode::kNeg, UnaryFunction::kNegate},
    {OperationCode::kExp, UnaryFunction::kExp},        {OperationCode::kLog, UnaryFunction::kLog},
    {OperationCode::kSin, UnaryFunction::kSin},        {OperationCode::kSqrt, UnaryFunction::kSqrt},
    {OperationCode::kRsqrt, UnaryFunction::kRsqrt},    {OperationCode::kFloor, UnaryFunction::kFloor},
    {OperationCode::kTanh, UnaryFunction::kTanh},      {OperationCode::kLogistic, UnaryFunction::kLogistic},
    {OperationCode::kRelu, UnaryFunction::kRelu},      {OperationCode::kHardSwish, UnaryFunction::kHardSwish},
    {OperationCode::kLogicalNot, UnaryFunction::kNot},
};

constexpr std::pair<OperationCode, BinaryFunction> kBinaryForms[] = {
    {OperationCode::kAdd, BinaryFunction::kAdd},         {OperationCode::kSub, BinaryFunction::kSubtract},
    {OperationCode::kMul, BinaryFunction::kMultiply},    {OperationCode::kDiv, BinaryFunction::kDivide},
    {OperationCode::kMaximum, BinaryFunction::kMaximum}, {OperationCode::kMinimum, BinaryFunction::kMinimum},
    {OperationCode::kPow, BinaryFunction::kPower},       {OperationCode::kPrelu, BinaryFunction::kPrelu},
    {OperationCode::kLogicalAnd, BinaryFunction::kAnd},  {OperationCode::kLogicalOr, BinaryFunction::kOr},
};

constexpr std::pair<OperationCode, Comparison> kComparisonForms[] = {
    {OperationCode::kEqual, Comparison::kEqual},
    {OperationCode::kNotEqual, Comparison::kNotEqual},
    {OperationCode::kLess, Comparison::kLess},
    {OperationCode::kLessEqual, Comparison::kLessEqual},
    {OperationCode::kGreater, Comparison::kGreater},
    {OperationCode::kGreaterEqual, Comparison::kGreaterEqual},
};

// Returns nothing if there is no internal operation of the same meaning.
std::optional<Value> internal_binary(Emitter& emitter, OperationCode code, const Value& a, const Value& b,
                                     const OperandType& result) {
  if (const std::optional<Comparison> comparison = internal_form(kComparisonForms, code)) {
    return emitter.emit(ops::internal::kCompare, {a, b, parameter(*comparison)}, result);
  }
  std::optional<BinaryFunction> function = internal_form(kBinaryForms, code);
  // NNAPI's DIV rounds integers down, whereas the internal kDivide rounds them towards zero.
  if (code == OperationCode::kDiv && is_plain_integer(a.code())) function = BinaryFunction::kFloorDivide;
  return function ? std::optional(binary(emitter, *function, a, b, result)) : std::nullopt;
}

}  // namespace

Value unary(Emitter& emitter, UnaryFunction function, const Value& x, const OperandType& result, double alpha,
            double beta) {
  return emitter.emit(ops::internal::kUnary, {x, parameter(function), alpha, beta}, result).as(x.shape());
}

Value binary(Emitter& emitter, BinaryFunction function, const Value& a, const Value& b,
             const OperandType& result) {
  return emitter.emit(ops::internal::kBinary, {a, b, parameter(function)}, result)
      .as(broadcast_shape(a.shape(), b.shape()));
}

Value clamp_as_fused(Emitter& emitter, const Value& x, std::int32_t activation) {
  using enum OperationCode;
  if (activation == 0) return x;
  const OperationCode code = activation == 1 ? kRelu : activation == 2 ? kRelu1 : kRelu6;
  const double lowest = code == kRelu1 ? -1 : 0;
  const double highest = code == kRelu1 ? 1 : 6;
  if (is_plain_integer(x.code())) {
    const Value raised = binary(emitter, kMaximum, x, lowest);
    return code == kRelu ? raised : binary(emitter, kMinimum, raised, highest);
  }
  if (code == kRelu || emitter.suits_nnapi(x)) return unary(emitter, code, x);
  return unary(emitter, UnaryFunction::kClamp, x, x.element_type(), lowest, highest);
}

Value unary(Emitter& emitter, OperationCode code, const Value& x, const OperandType& result) {
  const std::optional<UnaryFunction> function = internal_form(kUnaryForms, code);
  if (function && !emitter.suits_nnapi(x)) return unary(emitter, *function, x, result);
  return emitter.emit(code, {x}, result).as(x.shape());
}

Value unary(Emitter& emitter, OperationCode code, const Value& x) {
  return unary(emitter, code, x, x.element_type());
}

Value binary(Emitter& emitter, OperationCode code, const Value& a, const Value& b, const OperandType& result,
             std::int32_t activation) {
  const Dimensions shape = broadcast_shape(a.shape(), b.shape());
  if (!emitter.suits_nnapi(a) || !emitter.suits_nnapi(b)) {
    if (const std::optional<Value> value = internal_binary(emitter, code, a, b, result)) {
      return clamp_as_fused(emitter, value->as(shape), activation);
    }
  }
  Value left = a;
  Value right = b;
  if (shape.size() > kCarriedRank && a.shape() != b.shape() && a.elements() != 1 && b.elements() != 1) {
    lower_rank(emitter, left, right, shape);
  }
  Emitter::Arguments arguments{left, right};
  using enum OperationCode;
  if (code == kAdd || code == kSub || code == kMul || code == kDiv) arguments.emplace_back(activation);
  return emitter.emit(code, arguments, result).as(shape);
}

Value binary(Emitter& emitter, OperationCode code, const Value& a, const Value& b) {
  return binary(emitter, code, a, b, a.element_type());
}

Value binary(Emitter& emitter, OperationCode code, const Value& a, double b) {
  return binary(emitter, code, a, scalar_like(a, b));
}

Value compare(Emitter& emitter, OperationCode code, const Value& a, double b) {
  return binary(emitter, code, a, scalar_like(a, b), {kB8});
}

Value select(Emitter& emitter, const Value& condition, const Value& a, const Value& b,
             const OperandType& result) {
  const Dimensions shape = broadcast_shape(condition.shape(), broadcast_shape(a.shape(), b.shape()));
  if (!emitter.prefers_nnapi()) {
    const Emitter::Arguments arguments{condition, convert(emitter, a, result), convert(emitter, b, result)};
    return emitter.emit(ops::internal::kSelect, arguments, result).as(shape);
  }
  if (a.code() == kB8) {
    const Value otherwise =
        binary(emitter, OperationCode::kLogicalAnd, unary(emitter, OperationCode::kLogicalNot, condition), b);
    return binary(emitter, OperationCode::kLogicalOr,
                  binary(emitter, OperationCode::kLogicalAnd, condition, a), otherwise);
  }
  return emitter
      .emit(OperationCode::kSelect,
            {broadcast_to(emitter, condition, shape), broadcast_to(emitter, a, shape),
             broadcast_to(emitter, b, shape)},
            result)
      .as(shape);
}

Value truncated_quotient(Emitter& emitter, const Value& a, const Value& b) {
  if (!emitter.prefers_nnapi()) return binary(emitter, BinaryFunction::kDivide, a, b, a.element_type());
  using enum OperationCode;
  const Value a_is_negative = compare(emitter, kLess, a, 0);
  const Value signs_differ = binary(emitter, kNotEqual, a_is_negative, compare(emitter, kLess, b, 0));
  const Value a_size = unary(emitter, kAbs, a);
  const Value size = binary(emitter, kDiv, a_size, unary(emitter, kAbs, b));
  return select(emitter, signs_differ, unary(emitter, kNeg, size), size, {kI32});
}

Division floored_division(Emitter& emitter, const Value& a, const Value& b) {
  if (!emitter.prefers_nnapi()) {
    return {binary(emitter, BinaryFunction::kFloorDivide, a, b, a.element_type()),
            binary(emitter, BinaryFunction::kFloorModulo, a, b, a.element_type())};
  }
  using enum OperationCode;
  const Value quotient = binary(emitter, kDiv, a, b);
  if (a.code() == kI32) return {quotient, binary(emitter, kSub, a, binary(emitter, kMul, quotient, b))};

  // A single product would round away the digits of the remainder, so it is taken in four exact parts.
  const Value whole = unary(emitter, kFloor, quotient);
  const std::array<Value, 2> b_halves = halves_of(emitter, b);
  Value rest = a;
  for (const Value& times : halves_of(emitter, whole)) {
    for (const Value& half : b_halves) rest = binary(emitter, kSub, rest, binary(emitter, kMul, times, half));
  }
  // A quotient just short of a whole number, such as 1 / 0.1f, was rounded up to it.
  const Value overshot = compare(emitter, kLess, binary(emitter, kDiv, rest, b), 0);
  return {select(emitter, overshot, binary(emitter, kSub, whole, 1), whole, a.element_type()),
          select(emitter, overshot, binary(emitter, kAdd, rest, b), rest, a.element_type())};
}

}  // namespace nnemu::source
