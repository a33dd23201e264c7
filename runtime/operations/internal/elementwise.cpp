#include "runtime/operations/internal/elementwise.h"

#include "runtime/operations/internal/defining.h"

namespace nnemu::ops::internal {
namespace {

// This function and the next rely on the order of the enumerators, which elementwise.h groups by the kinds of
// element that they take.
unsigned kinds_taken_by(UnaryFunction function) {
  if (function == UnaryFunction::kNot) return kIntegers | kBooleans;
  return function < UnaryFunction::kNot ? kReals | kIntegers : kReals;
}

unsigned kinds_taken_by(BinaryFunction function) {
  for (const BinaryFunction logical : {BinaryFunction::kAdd, BinaryFunction::kMultiply,
                                       BinaryFunction::kMinimum, BinaryFunction::kMaximum}) {
    if (function == logical) return kReals | kIntegers | kBooleans;
  }
  if (function < BinaryFunction::kAtan2) return kReals | kIntegers;
  if (function < BinaryFunction::kAnd) return kReals;
  return function < BinaryFunction::kShiftLeft ? kIntegers | kBooleans : kIntegers;
}

Status broadcast_inputs(const OperationView& operation, std::size_t count, OperandType& output) {
  Dimensions shape;
  for (const OperandView& input : operation.inputs.first(count)) {
    NNEMU_TRY_VALUE(common, broadcast_shape(shape, input.dimensions()));
    shape = common;
  }
  output.dimensions = shape;
  return {};
}

Status infer_unary(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(function, Arguments(operation).choice<UnaryFunction>(1));
  NNEMU_TRY(require_kinds(operation, kinds_taken_by(function)));
  NNEMU_TRY(require_result_like_first(operation));
  return same_shape(operation, outputs);
}

Status infer_binary(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(function, Arguments(operation).choice<BinaryFunction>(2));
  NNEMU_TRY(require_kinds(operation, kinds_taken_by(function)));
  NNEMU_TRY(require_like_first(operation, {1}));
  NNEMU_TRY(require_result_like_first(operation));
  return broadcast_inputs(operation, 2, outputs[0]);
}

Status infer_compare(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(Arguments(operation).choice<Comparison>(2));
  NNEMU_TRY(require_like_first(operation, {1}));
  return broadcast_inputs(operation, 2, outputs[0]);
}

Status infer_select(const OperationView& operation, std::span<OperandType> outputs) {
  return broadcast_inputs(operation, 3, outputs[0]);
}

}  // namespace

void add_elementwise(Definitions& all) {
  define(all, kUnary, "unary",
         {tensor("input"), integer("function"), optional(float32("alpha")), optional(float32("beta"))},
         {any_tensor("output")}, infer_unary);
  define(all, kBinary, "binary", {tensor("a"), any_tensor("b"), integer("function")}, {any_tensor("output")},
         infer_binary);
  define(all, kCompare, "compare", {tensor("a"), any_tensor("b"), integer("comparison")},
         {tensor("output", kB8)}, infer_compare);
  define(all, kSelect, "select", {tensor("condition", kB8), tensor("a"), tensor("b")}, {tensor("output")},
         infer_select);
}

}  // namespace nnemu::ops::internal
