#include "runtime/operations/internal/search.h"

#include <algorithm>
#include "runtime/operations/input_checks.h"
#include "runtime/operations/internal/defining.h"

namespace nnemu::ops::internal {
namespace {

Status infer_arg_extreme(const OperationView& operation, std::span<OperandType> outputs) {
  Dimensions& shape = outputs[0].dimensions = operation.inputs[0].dimensions();
  NNEMU_TRY_VALUE(axis, Arguments(operation).axis(1, shape.size()));
  if (shape[axis] == 0) return op_failed("axis {} is empty", axis);
  shape[axis] = 1;
  if (!Arguments(operation).flag(3)) shape.erase(shape.begin() + axis);
  return {};
}

Status infer_top_k(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  Dimensions shape = operation.inputs[0].dimensions();
  NNEMU_TRY_VALUE(axis, arguments.axis(2, shape.size()));
  NNEMU_TRY_VALUE(k, arguments.single(1));
  NNEMU_TRY(arguments.require_within(1, k, 0, shape[axis]));
  shape[axis] = static_cast<std::uint32_t>(k);
  outputs[0].dimensions = outputs[1].dimensions = shape;
  return {};
}

// The sizes of the results depend on the data, so this shape rule and the next two give the largest possible
// shapes.
Status infer_non_zero(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& input = operation.inputs[0];
  outputs[0].dimensions = {static_cast<std::uint32_t>(input.elements()),
                           static_cast<std::uint32_t>(input.rank())};
  return {};
}

Status infer_unique(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& input = operation.inputs[0];
  for (OperandType& output : outputs) output.dimensions = {static_cast<std::uint32_t>(input.elements())};
  if (!Arguments(operation).has(2)) return {};
  NNEMU_TRY_VALUE(axis, Arguments(operation).axis(2, input.rank()));
  for (OperandType& output : outputs) output.dimensions = {input.dimension(axis)};
  // With an axis, the distinct slices in output 0 have at most the shape of the input.
  return same_shape(operation, outputs);
}

Status infer_non_max_suppression(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  NNEMU_TRY(require_input_rank(operation, 1, 3));
  const Dimensions& scores = operation.inputs[1].dimensions();
  NNEMU_TRY(require_input_shape(operation, 0, {scores[0], scores[2], 4}));
  for (const std::size_t index : {3, 4, 6}) NNEMU_TRY(arguments.require_elements(index, 1));
  NNEMU_TRY_VALUE(limit, arguments.single(2));
  const auto max_rows =
      static_cast<std::uint32_t>(scores[0] * std::clamp<std::int64_t>(limit, 0, scores[2]) * scores[1]);
  outputs[0].dimensions = {max_rows, 3};
  if (outputs.size() > 1) outputs[1].dimensions = {max_rows};
  return {};
}

}  // namespace

void add_searches(Definitions& all) {
  const Slot input = tensor("input");
  const Slot indices = tensor("indices", kI64);
  define(all, kArgExtreme, "arg_extreme",
         {input, integer("axis"), boolean("largest"), optional(boolean("keep_axis")),
          optional(boolean("prefer_last"))},
         {indices}, infer_arg_extreme);
  define(all, kTopK, "top_k", {input, integer_list("k"), integer("axis"), boolean("largest")},
         {tensor("values"), indices}, infer_top_k);
  define(all, kNonZero, "non_zero", {input}, {indices}, infer_non_zero).shapes_depend_on_data = true;
  define(all, kUnique, "unique", {input, boolean("sorted"), optional(integer("axis"))},
         {tensor("values"), tensor("first_indices", kI64), tensor("inverse_indices", kI64),
          tensor("counts", kI64)},
         infer_unique)
      .shapes_depend_on_data = true;
  define(all, kNonMaxSuppression, "non_max_suppression",
         {real_tensor("boxes"), real_tensor("scores"), integer_list("limit"), real_tensor("iou_threshold"),
          optional(real_tensor("score_threshold")), optional(boolean("centered")),
          optional(real_tensor("sigma"))},
         {tensor("selected", kI64), real_tensor("scores").trailing(1)}, infer_non_max_suppression)
      .shapes_depend_on_data = true;
}

}  // namespace nnemu::ops::internal
