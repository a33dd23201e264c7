#include "emulator/models/operators/binary.h"

#include <utility>

#include "emulator/models/lowering/layout.h"
#include "emulator/models/lowering/lowering.h"

namespace nnemu::source {
namespace {

using enum OperationCode;
using ops::internal::BinaryFunction;

void infer_broadcast(Inference& node, ElementType type) {
  Dimensions shape = node.shape(0);
  for (std::size_t at = 1; at < node.input_count(); ++at) shape = broadcast_shape(shape, node.shape(at));
  node.set_shape(std::move(shape), 0, type);
}

// Lowers ADD, SUB, MUL and DIV, which take a fused activation.
Value arithmetic(Emitter& emitter, OperationCode code, Value a, Value b, OperandType result,
                 Activation activation) {
  if (is_plain_integer(a.code())) {
    return activate(emitter, code == kDiv ? truncated_quotient(emitter, a, b) : binary(emitter, code, a, b),
                    activation);
  }
  // NNAPI has no quantised DIV, and its quantised MUL needs a result scale above the product of the input
  // scales.
  const bool lacks_quantised_form =
      code == kDiv || (code == kMul && result.scale <= a.type.scale * b.type.scale);
  if (a.is_quant8() && lacks_quantised_form) {
    a = real(emitter, a);
    b = real(emitter, b);
    result = {kF32};
  }
  return after_fused(emitter, binary(emitter, code, a, b, result, fused_code(activation)), activation);
}

// This is computed in float, because an 8-bit difference would lose most of its precision when squared.
Value squared_difference(Emitter& emitter, const Value& a, const Value& b) {
  const Value real_a = real(emitter, a);
  const Value difference = binary(emitter, kSub, real_a, real(emitter, b));
  return binary(emitter, kMul, difference, difference);
}

// ONNX lets the exponent have another type than the base.
Value power(Emitter& emitter, const Value& base, const Value& exponent, const OperandType& result) {
  if (base.code() == exponent.code()) return binary(emitter, kPow, base, exponent, result);
  if (base.code() == kF32) return binary(emitter, kPow, base, cast(emitter, exponent, {kF32}));
  const OperandType wide{OperandCode::kTensorFloat64};
  return cast(emitter, binary(emitter, kPow, cast(emitter, base, wide), cast(emitter, exponent, wide)),
              result);
}

Value apply_binary(Emitter& emitter, const Binary& op, const Value& a, const Value& b,
                   const OperandType& result) {
  using Function = Binary::Function;
  const auto direct = [&](OperationCode code) { return binary(emitter, code, a, b, result); };
  // kAdd, kSub, kMul and kDiv are the first four functions, and kUnclamped lists them in the same order.
  if (op.keeps_infinities && op.function <= Function::kDiv && nnemu::is_float(a.code()) &&
      !emitter.prefers_nnapi()) {
    constexpr BinaryFunction kUnclamped[] = {BinaryFunction::kAdd, BinaryFunction::kSubtract,
                                             BinaryFunction::kMultiply, BinaryFunction::kDivide};
    return activate(emitter, binary(emitter, kUnclamped[static_cast<std::size_t>(op.function)], a, b, result),
                    op.activation);
  }
  switch (op.function) {
    case Function::kAdd:
      return arithmetic(emitter, kAdd, a, b, result, op.activation);
    case Function::kSub:
      return arithmetic(emitter, kSub, a, b, result, op.activation);
    case Function::kMul:
      return arithmetic(emitter, kMul, a, b, result, op.activation);
    case Function::kDiv:
      return arithmetic(emitter, kDiv, a, b, result, op.activation);
    case Function::kFloorDiv:
      return floored_division(emitter, a, b).quotient;
    case Function::kFloorMod:
      return floored_division(emitter, a, b).remainder;
    case Function::kMaximum:
      return direct(kMaximum);
    case Function::kMinimum:
      return direct(kMinimum);
    case Function::kPow:
      return power(emitter, a, b, result);
    case Function::kPrelu:
      return direct(kPrelu);
    case Function::kSquaredDifference:
      return squared_difference(emitter, a, b);
    case Function::kAtan2:
      return binary(emitter, BinaryFunction::kAtan2, a, b, result);
    case Function::kBitwiseAnd:
      return binary(emitter, BinaryFunction::kAnd, a, b, result);
    case Function::kBitwiseXor:
      return binary(emitter, BinaryFunction::kXor, a, b, result);
    case Function::kLeftShift:
      return binary(emitter, BinaryFunction::kShiftLeft, a, b, result);
    case Function::kRightShift:
      return binary(emitter, BinaryFunction::kShiftRight, a, b, result);
    case Function::kLogicalAnd:
      return direct(kLogicalAnd);
    case Function::kLogicalOr:
      return direct(kLogicalOr);
    case Function::kEqual:
      return direct(kEqual);
    case Function::kNotEqual:
      return direct(kNotEqual);
    case Function::kLess:
      return direct(kLess);
    case Function::kLessEqual:
      return direct(kLessEqual);
    case Function::kGreater:
      return direct(kGreater);
    case Function::kGreaterEqual:
      return direct(kGreaterEqual);
  }
  unsupported("its function is not known");
}

Value complex_product(Emitter& emitter, const Value& a, const Value& b) {
  const Values x = split(emitter, complex_parts(emitter, a), a.rank(), 2);
  const Values y = split(emitter, complex_parts(emitter, b), b.rank(), 2);
  const auto times = [&](std::size_t i, std::size_t j) { return binary(emitter, kMul, x[i], y[j]); };
  const Values parts{binary(emitter, kSub, times(0, 0), times(1, 1)),
                     binary(emitter, kAdd, times(0, 1), times(1, 0))};
  return from_complex_parts(emitter, concatenate(emitter, parts, parts[0].rank() - 1, {kF32}));
}

// Most int64 values are indices, sizes or token numbers, which fit 32 bits. Hashes do not, and they are
// recognised by their products, powers and shifts.
bool may_overflow_int32(Binary::Function function, const NodeView& node) {
  if (node.type(0) != ElementType::kInt64) return false;
  const bool grows = function == Binary::Function::kMul || function == Binary::Function::kPow ||
                     function == Binary::Function::kLeftShift;
  return grows && !(node.is_known(0) && node.is_known(1));
}

WorkClass work_class_of(Binary::Function function) {
  using enum Binary::Function;
  if (function == Binary::Function::kDiv || function == kFloorDiv || function == kFloorMod)
    return WorkClass::kDivision;
  return function == Binary::Function::kPow || function == kAtan2 ? WorkClass::kTranscendental
                                                                  : WorkClass::kElementwise;
}

}  // namespace

void Binary::infer(Inference& node) const {
  node.set_shape(broadcast_shape(node.shape(0), node.shape(1)), 0,
                 function >= Function::kEqual ? ElementType::kBool : node.type(0));
  node.set_work(work_class_of(function));
}

void Binary::lower(const Lowering& node, Emitter& emitter) const {
  if (node.type(0) == ElementType::kComplex64) {
    if (function != Function::kMul) unsupported("its inputs are complex");
    node.set(complex_product(emitter, node.input(0), node.input(1)));
    return;
  }
  const OperandType result = node.output_type();
  if (emitter.target() == Target::kNnapi && may_overflow_int32(function, node)) throw NeedsInt64();
  // 8-bit and 16-bit tensors with no scale hold plain integers, whose arithmetic wraps.
  const bool wraps = function < Function::kEqual && function != Function::kMaximum &&
                     function != Function::kMinimum && is_quantized(result.code) &&
                     node.input_tensor(0).quantization.scales.empty();
  const bool is_bitwise = function >= Function::kBitwiseAnd && function <= Function::kRightShift;
  // TFLite divides the stored numbers here, whatever their scales.
  const bool floors = function == Function::kFloorDiv || function == Function::kFloorMod;
  const bool compares_stored =
      compares_stored_int16 && function >= Function::kEqual && node.input(0).code() == kS16;
  const bool uses_stored_numbers =
      wraps || is_bitwise || compares_stored || (floors && is_quantized(result.code));
  node.set(in_source_layout(
      emitter, {node.input(0), node.input(1)}, [&](const Values& in, const Integers& /*axes*/) {
        if (!uses_stored_numbers)
          return convert(emitter, apply_binary(emitter, *this, in[0], in[1], result), result);
        return relabel(emitter,
                       apply_binary(emitter, *this, as_plain(emitter, in[0]), as_plain(emitter, in[1]),
                                    plain_type(result)),
                       result);
      }));
}

void AddN::infer(Inference& node) const {
  infer_broadcast(node, node.type(0));
  node.set_work(WorkClass::kElementwise, 0,
                static_cast<double>(node.elements(0)) * static_cast<double>(node.input_count() - 1));
}

void AddN::lower(const Lowering& node, Emitter& emitter) const {
  Value sum = real(emitter, node.input(0));
  for (const Value& term : node.inputs(1)) sum = binary(emitter, kAdd, sum, real(emitter, term));
  node.set(sum);
}

void Select::infer(Inference& node) const {
  if (condition_picks_rows && node.rank(0) == 1 && node.rank(1) > 1) {
    node.set_shape(broadcast_shape(node.shape(1), node.shape(2)), 0, node.type(1));
  } else {
    infer_broadcast(node, node.type(1));
  }
  node.set_work(WorkClass::kElementwise);
}

void Select::lower(const Lowering& node, Emitter& emitter) const {
  const Value a = node.input(1);
  Value condition = node.input(0);
  if (condition_picks_rows && condition.rank() == 1 && a.rank() > 1) {
    condition = condition.as(with_size(Dimensions(a.rank(), 1), 0, condition.dimension(0)));
  }
  node.set(select(emitter, condition, a, node.input(2), node.output_type()));
}

}  // namespace nnemu::source
