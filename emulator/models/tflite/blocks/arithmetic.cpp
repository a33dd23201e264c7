#include "emulator/models/tflite/blocks/arithmetic.h"

#include <algorithm>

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
  const auto is_negative = [&](const Value& x) { return binary(graph, kLess, x, scalar_like(x, 0), {kB8}); };
  const Value a_is_negative = is_negative(a);
  const Value signs_differ = binary(graph, kNotEqual, a_is_negative, is_negative(b));
  const Value a_size = unary(graph, kAbs, a);
  const Value size = binary(graph, kDiv, a_size, unary(graph, kAbs, b));
  return select(graph, signs_differ, unary(graph, kNeg, size), size, {kI32});
}

Value floored_quotient(Emitter& graph, const Value& a, const Value& b) {
  const Value quotient = binary(graph, OperationCode::kDiv, a, b);
  return a.code() == kI32 ? quotient : unary(graph, OperationCode::kFloor, quotient);
}

Value floored_remainder(Emitter& graph, const Value& a, const Value& b) {
  return binary(graph, OperationCode::kSub, a,
                binary(graph, OperationCode::kMul, floored_quotient(graph, a, b), b));
}

}  // namespace nnemu::tflite
