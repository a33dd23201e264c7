#include "runtime/operations/internal/indexing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include "runtime/operations/input_checks.h"
#include "runtime/operations/internal/defining.h"

namespace nnemu::ops::internal {
namespace {

Dimensions axes_between(const Dimensions& shape, std::size_t first, std::size_t end) {
  return {shape.begin() + first, shape.begin() + end};
}

void append_axes(Dimensions& to, const Dimensions& shape, std::size_t first) {
  to.insert(to.end(), shape.begin() + first, shape.end());
}

// Returns the number of leading axes that the input and the indices share, which input `index` gives. It
// fails if their sizes differ on those axes.
Result<std::size_t> shared_batch_axes(const OperationView& operation, std::size_t index,
                                      std::size_t max_count) {
  const Arguments arguments(operation);
  const std::int32_t count = arguments.integer(index);
  NNEMU_TRY(arguments.require_within(index, count, 0, static_cast<std::int64_t>(max_count)));
  const Dimensions& input = operation.inputs[0].dimensions();
  const Dimensions& indices = operation.inputs[1].dimensions();
  if (axes_between(input, 0, count) == axes_between(indices, 0, count))
    return static_cast<std::size_t>(count);
  return op_failed("the shapes {} and {} must agree on their first {} axes", to_string(input),
                   to_string(indices), count);
}

Status infer_gather(const OperationView& operation, std::span<OperandType> outputs) {
  const Dimensions& input = operation.inputs[0].dimensions();
  const Dimensions& indices = operation.inputs[1].dimensions();
  NNEMU_TRY_VALUE(axis, Arguments(operation).axis(2, input.size()));
  NNEMU_TRY_VALUE(batch_axes, shared_batch_axes(operation, 3, std::min(axis, indices.size())));
  Dimensions& shape = outputs[0].dimensions = axes_between(input, 0, axis);
  append_axes(shape, indices, batch_axes);
  append_axes(shape, input, axis + 1);
  return {};
}

// Returns the shape of the slices that tuples of indices select.
Result<Dimensions> selected_shape(const OperationView& operation, std::size_t batch_axes) {
  const Dimensions& input = operation.inputs[0].dimensions();
  const Dimensions& indices = operation.inputs[1].dimensions();
  if (batch_axes + indices.back() > input.size())
    return op_failed("each index has {} coordinates, which is too many for the shape {}", indices.back(),
                     to_string(input));
  Dimensions shape = axes_between(indices, 0, indices.size() - 1);
  append_axes(shape, input, batch_axes + indices.back());
  return shape;
}

Status infer_gather_nd(const OperationView& operation, std::span<OperandType> outputs) {
  const std::size_t max_count = std::min(operation.inputs[0].rank(), operation.inputs[1].rank() - 1);
  NNEMU_TRY_VALUE(batch_axes, shared_batch_axes(operation, 2, max_count));
  NNEMU_TRY_VALUE(shape, selected_shape(operation, batch_axes));
  outputs[0].dimensions = shape;
  return {};
}

Status check_element_indices(const OperationView& operation, std::size_t axis_input) {
  const Dimensions& input = operation.inputs[0].dimensions();
  const Dimensions& indices = operation.inputs[1].dimensions();
  NNEMU_TRY_VALUE(axis, Arguments(operation).axis(axis_input, input.size()));
  NNEMU_TRY(require_input_rank(operation, 1, input.size()));
  for (std::size_t other = 0; other < input.size(); ++other) {
    if (other != axis && indices[other] > input[other])
      return op_failed("indices of shape {} exceed the input's {} along axis {}", to_string(indices),
                       to_string(input), other);
  }
  return {};
}

Status infer_gather_elements(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(check_element_indices(operation, 2));
  outputs[0].dimensions = operation.inputs[1].dimensions();
  return {};
}

Status infer_scatter_nd(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  NNEMU_TRY(arguments.choice<ScatterMode>(3));
  NNEMU_TRY_VALUE(shape, selected_shape(operation, 0));
  NNEMU_TRY(arguments.require_elements(2, outputs[0].with_dimensions(shape).elements()));
  return same_shape(operation, outputs);
}

Status infer_scatter_elements(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(Arguments(operation).choice<ScatterMode>(4));
  NNEMU_TRY(check_element_indices(operation, 3));
  NNEMU_TRY(require_input_shape(operation, 2, operation.inputs[1].dimensions()));
  return same_shape(operation, outputs);
}

Status infer_one_hot(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  NNEMU_TRY_VALUE(listed, arguments.single(1));
  NNEMU_TRY_VALUE(depth, to_dimension(listed));
  NNEMU_TRY(arguments.require_elements(2, 1));
  NNEMU_TRY(arguments.require_elements(3, 1));
  NNEMU_TRY_VALUE(axis, arguments.axis(4, operation.inputs[0].rank() + 1));
  Dimensions& shape = outputs[0].dimensions = operation.inputs[0].dimensions();
  shape.insert(shape.begin() + axis, depth);
  return {};
}

Status infer_reverse_sequence(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  const OperandView& input = operation.inputs[0];
  NNEMU_TRY_VALUE(sequence_axis, arguments.axis(2, input.rank()));
  NNEMU_TRY_VALUE(batch_axis, arguments.axis(3, input.rank()));
  if (sequence_axis == batch_axis) return op_failed("sequence_axis and batch_axis are both {}", batch_axis);
  NNEMU_TRY(arguments.require_elements(1, input.dimension(batch_axis)));
  return same_shape(operation, outputs);
}

// Returns the number of steps from the start to the limit, computed in `Wide`. It is NaN if the step is 0.
template <class T, class Wide = T>
long double steps_in_range(const OperationView& operation) {
  const auto value = [&](std::size_t index) { return static_cast<Wide>(operation.inputs[index].at<T>(0)); };
  if (value(2) == 0) return std::numeric_limits<long double>::quiet_NaN();
  return (value(1) - value(0)) / value(2);
}

Status infer_range(const OperationView& operation, std::span<OperandType> outputs) {
  for (const std::size_t index : {0, 1, 2}) NNEMU_TRY(Arguments(operation).require_elements(index, 1));
  const OperandCode code = outputs[0].code;
  long double steps = 0;
  if (code == kF32) {
    steps = steps_in_range<float>(operation);
  } else if (code == kF64) {
    steps = steps_in_range<double>(operation);
  } else if (code == kI32) {
    steps = steps_in_range<std::int32_t, double>(operation);
  } else if (code == kI64) {
    steps = steps_in_range<std::int64_t, long double>(operation);
  } else {
    return op_failed("it is not defined for {}", element_name(code));
  }
  if (!(steps <= std::numeric_limits<std::uint32_t>::max()))
    return op_failed("the step is 0, or too small to reach the limit");
  outputs[0].dimensions = {static_cast<std::uint32_t>(std::max(std::ceil(steps), 0.0L))};
  return {};
}

}  // namespace

void add_indexing(Definitions& all) {
  const Slot input = tensor("input");
  const Slot indices = index_tensor("indices");
  const Slot output = tensor("output");
  define(all, kGather, "gather", {input, indices, integer("axis"), optional(integer("batch_axes"))}, {output},
         infer_gather);
  define(all, kGatherNd, "gather_nd", {input, indices, optional(integer("batch_axes"))}, {output},
         infer_gather_nd);
  define(all, kGatherElements, "gather_elements", {input, indices, integer("axis")}, {output},
         infer_gather_elements);
  define(all, kScatterNd, "scatter_nd",
         {input, indices, tensor("updates"), optional(integer("mode")), optional(boolean("skip_negative"))},
         {output}, infer_scatter_nd);
  define(all, kScatterElements, "scatter_elements",
         {input, indices, tensor("updates"), integer("axis"), optional(integer("mode"))}, {output},
         infer_scatter_elements);
  define(all, kOneHot, "one_hot",
         {indices, integer_list("depth"), tensor("off"), tensor("on"), integer("axis"),
          boolean("wrap_negative")},
         {output}, infer_one_hot);
  define(all, kReverseSequence, "reverse_sequence",
         {input, index_tensor("lengths"), integer("sequence_axis"), integer("batch_axis")}, {output},
         infer_reverse_sequence);
  define(all, kRange, "range",
         {tensor("start").parameter(), tensor("limit").parameter(), tensor("step").parameter()}, {output},
         infer_range);
}

}  // namespace nnemu::ops::internal
