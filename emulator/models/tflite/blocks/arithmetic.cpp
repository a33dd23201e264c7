#include "emulator/models/tflite/blocks/arithmetic.h"

#include <algorithm>
#include <array>

#include "emulator/models/tflite/blocks/movement.h"
#include "emulator/models/tflite/refusal.h"

namespace nnemu::tflite {
namespace {

// Gives two operands of high rank shapes that NNAPI can broadcast, by merging neighbouring dimensions that
// broadcast alike. If that is not enough, both are expanded in full.
void lower_rank(Emitter& graph, Value& a, Value& b, const Dimensions& shape) {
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
  a = fits ? a.as(a_merged) : broadcast_to(graph, a, shape);
  b = fits ? b.as(b_merged) : broadcast_to(graph, b, shape);
}

// Veltkamp's splitting into two floats of 12 bits, whose products a float32 holds exactly. It scales down
// where the usual form scales up, so that it cannot overflow on a device that computes in float16.
std::array<Value, 2> halves_of(Emitter& graph, const Value& x) {
  using enum OperationCode;
  constexpr double kShift = 1 << 12;
  const Value small = binary(graph, kMul, x, 1 / kShift);
  const Value sum = binary(graph, kAdd, x, small);
  const Value high = binary(graph, kMul, binary(graph, kSub, sum, binary(graph, kSub, sum, small)), kShift);
  return {high, binary(graph, kSub, x, high)};
}

}  // namespace

Dimensions broadcast_shape(const Dimensions& a, const Dimensions& b) {
  Dimensions shape = with_rank(a, std::max(a.size(), b.size()));
  const Dimensions other = with_rank(b, shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != shape[axis]) {
      malformed("shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
  }
  check_size({kB8, shape});
  return shape;
}

Value unary(Emitter& graph, OperationCode code, const Value& x, const OperandType& result) {
  return graph.emit(code, {x}, result).as(x.shape());
}

Value unary(Emitter& graph, OperationCode code, const Value& x) {
  return unary(graph, code, x, x.element_type());
}

Value binary(Emitter& graph, OperationCode code, const Value& a, const Value& b, const OperandType& result,
             std::int32_t activation) {
  const Dimensions shape = broadcast_shape(a.shape(), b.shape());
  Value left = a;
  Value right = b;
  if (shape.size() > kCarriedRank && a.shape() != b.shape() && a.elements() != 1 && b.elements() != 1) {
    lower_rank(graph, left, right, shape);
  }
  Emitter::Arguments arguments{left, right};
  using enum OperationCode;
  if (code == kAdd || code == kSub || code == kMul || code == kDiv) arguments.emplace_back(activation);
  return graph.emit(code, arguments, result).as(shape);
}

Value binary(Emitter& graph, OperationCode code, const Value& a, const Value& b) {
  return binary(graph, code, a, b, a.element_type());
}

Value binary(Emitter& graph, OperationCode code, const Value& a, double b) {
  return binary(graph, code, a, scalar_like(a, b));
}

Value compare(Emitter& graph, OperationCode code, const Value& a, double b) {
  return binary(graph, code, a, scalar_like(a, b), {kB8});
}

Value select(Emitter& graph, const Value& condition, const Value& a, const Value& b,
             const OperandType& result) {
  if (a.code() == kB8) {
    const Value otherwise =
        binary(graph, OperationCode::kLogicalAnd, unary(graph, OperationCode::kLogicalNot, condition), b);
    return binary(graph, OperationCode::kLogicalOr, binary(graph, OperationCode::kLogicalAnd, condition, a),
                  otherwise);
  }
  const Dimensions shape = broadcast_shape(condition.shape(), broadcast_shape(a.shape(), b.shape()));
  return graph
      .emit(OperationCode::kSelect,
            {broadcast_to(graph, condition, shape), broadcast_to(graph, a, shape),
             broadcast_to(graph, b, shape)},
            result)
      .as(shape);
}

Value truncated_quotient(Emitter& graph, const Value& a, const Value& b) {
  using enum OperationCode;
  const Value a_is_negative = compare(graph, kLess, a, 0);
  const Value signs_differ = binary(graph, kNotEqual, a_is_negative, compare(graph, kLess, b, 0));
  const Value a_size = unary(graph, kAbs, a);
  const Value size = binary(graph, kDiv, a_size, unary(graph, kAbs, b));
  return select(graph, signs_differ, unary(graph, kNeg, size), size, {kI32});
}

Division floored_division(Emitter& graph, const Value& a, const Value& b) {
  using enum OperationCode;
  const Value quotient = binary(graph, kDiv, a, b);
  if (a.code() == kI32) return {quotient, binary(graph, kSub, a, binary(graph, kMul, quotient, b))};

  // One product would round away the very digits that remain.
  const Value whole = unary(graph, kFloor, quotient);
  const std::array<Value, 2> b_halves = halves_of(graph, b);
  Value rest = a;
  for (const Value& times : halves_of(graph, whole)) {
    for (const Value& half : b_halves) rest = binary(graph, kSub, rest, binary(graph, kMul, times, half));
  }
  // A quotient just short of a whole number, such as 1 / 0.1f, was rounded up to it.
  const Value overshot = compare(graph, kLess, binary(graph, kDiv, rest, b), 0);
  return {select(graph, overshot, binary(graph, kSub, whole, 1), whole, a.element_type()),
          select(graph, overshot, binary(graph, kAdd, rest, b), rest, a.element_type())};
}

}  // namespace nnemu::tflite
