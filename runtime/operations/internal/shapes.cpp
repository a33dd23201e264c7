#include "runtime/operations/internal/shapes.h"

#include <algorithm>
#include "runtime/operations/internal/defining.h"

namespace nnemu::ops::internal {
namespace {

Status infer_shape(const OperationView& operation, std::span<OperandType> outputs) {
  outputs[0].dimensions = {static_cast<std::uint32_t>(operation.inputs[0].rank())};
  return {};
}

Status infer_reshape(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  const OperandView& input = operation.inputs[0];
  IntegerList sizes = arguments.list(1);
  if (arguments.flag(2)) {
    for (std::size_t axis = 0; axis < std::min(sizes.size(), input.rank()); ++axis) {
      if (sizes[axis] == 0) sizes[axis] = input.dimension(axis);
    }
  }
  const auto open = std::ranges::find(sizes, -1);
  if (open != sizes.end()) {
    *open = 1;
    NNEMU_TRY_VALUE(others, to_dimensions(sizes));
    const std::size_t known = input.type->with_dimensions(others).elements();
    if (known != 0) *open = static_cast<std::int64_t>(input.elements() / known);
  }
  NNEMU_TRY_VALUE(shape, to_dimensions(sizes));
  outputs[0].dimensions = shape;
  if (outputs[0].elements() == input.elements()) return {};
  return op_failed("the input has shape {}, which cannot become {}", to_string(input.dimensions()),
                   to_string(shape));
}

Status infer_squeeze(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  const Dimensions& shape = operation.inputs[0].dimensions();
  NNEMU_TRY_VALUE(axes, arguments.axes(1, shape.size()));
  outputs[0].dimensions.clear();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_listed = std::ranges::count(axes, axis) != 0;
    if (is_listed && shape[axis] == 1) continue;
    if (is_listed && arguments.has(1))
      return op_failed("axis {} has size {}; it must have size 1", axis, shape[axis]);
    outputs[0].dimensions.push_back(shape[axis]);
  }
  return {};
}

Status infer_unsqueeze(const OperationView& operation, std::span<OperandType> outputs) {
  const Dimensions& shape = operation.inputs[0].dimensions();
  std::vector<bool> is_new(shape.size() + operation.inputs[1].elements());
  NNEMU_TRY_VALUE(axes, Arguments(operation).axes(1, is_new.size()));
  for (const std::size_t axis : axes) is_new[axis] = true;
  outputs[0].dimensions.clear();
  auto next = shape.begin();
  for (const bool added : is_new) outputs[0].dimensions.push_back(added ? 1 : *next++);
  return {};
}

Status infer_bitcast(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandType& input = *operation.inputs[0].type;
  const auto row_bytes = static_cast<std::int64_t>(input.dimensions.back() * input.element_bytes());
  const auto element_bytes = static_cast<std::int64_t>(outputs[0].element_bytes());
  if (row_bytes % element_bytes != 0)
    return op_failed("the rows of {} are not a whole number of {} elements", to_string(input),
                     element_name(outputs[0].code));
  NNEMU_TRY_VALUE(last, to_dimension(row_bytes / element_bytes));
  outputs[0].dimensions = input.dimensions;
  outputs[0].dimensions.back() = last;
  return {};
}

}  // namespace

void add_shapes(Definitions& all) {
  define(all, kShape, "shape", {tensor("input")}, {tensor("output", kI64)}, infer_shape);
  define(all, kReshape, "reshape", {tensor("input"), integer_list("shape"), optional(boolean("zero_copies"))},
         {tensor("output")}, infer_reshape);
  define(all, kSqueeze, "squeeze", {tensor("input"), optional(integer_list("axes"))}, {tensor("output")},
         infer_squeeze);
  define(all, kUnsqueeze, "unsqueeze", {tensor("input"), integer_list("axes")}, {tensor("output")},
         infer_unsqueeze);
  define(all, kBitcast, "bitcast", {tensor("input")}, {any_tensor("output")}, infer_bitcast);
}

}  // namespace nnemu::ops::internal
