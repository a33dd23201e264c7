#include "runtime/operations/internal/movement.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include "runtime/operations/input_checks.h"
#include "runtime/operations/internal/defining.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::ops::internal {
namespace {

// Sums and products of a dimension and numbers up to this size fit in 64 bits.
constexpr std::int64_t kLargestWidth = std::int64_t{1} << 30;

SliceParameters::Axis slice_axis(std::int64_t size, std::int64_t start, std::int64_t end, std::int64_t step) {
  if (size == 0) return {};
  step = std::clamp(step, -size, size);  // A longer step also reaches only one element.
  const std::int64_t last = step > 0 ? size : size - 1;
  start = std::clamp<std::int64_t>(start < 0 ? start + size : start, 0, last);
  // The end is exclusive, so a backward slice that includes element 0 ends at -1.
  end = std::clamp<std::int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  const std::int64_t count = (end - start + step + (step > 0 ? -1 : 1)) / step;
  return {start, static_cast<std::uint32_t>(std::max<std::int64_t>(count, 0)), step};
}

Status infer_transpose(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(order, decode_transposition(operation));
  outputs[0].dimensions.clear();
  for (const std::size_t axis : order) outputs[0].dimensions.push_back(operation.inputs[0].dimension(axis));
  return {};
}

Status infer_slice(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(slice, SliceParameters::decode(operation));
  outputs[0].dimensions.clear();
  for (const SliceParameters::Axis& axis : slice.axes) outputs[0].dimensions.push_back(axis.count);
  return {};
}

Status infer_update_slice(const OperationView& operation, std::span<OperandType> outputs) {
  const Dimensions& shape = operation.inputs[0].dimensions();
  const Dimensions& update = operation.inputs[1].dimensions();
  if (!std::ranges::equal(update, shape, std::less_equal()))
    return op_failed("an update of shape {} does not fit in {}", to_string(update), to_string(shape));
  NNEMU_TRY(Arguments(operation).require_elements(2, shape.size()));
  return same_shape(operation, outputs);
}

Status infer_pad(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(padding, PaddingParameters::decode(operation));
  NNEMU_TRY(Arguments(operation).require_elements(3, 1));
  IntegerList sizes;
  for (const auto& [before, after, dilation] : padding.axes) {
    const std::int64_t size = operation.inputs[0].dimension(sizes.size());
    const std::int64_t kept = size + std::min<std::int64_t>(before, 0) + std::min<std::int64_t>(after, 0);
    if (padding.mode != PadMode::kConstant && kept <= 0 && (before > 0 || after > 0))
      return op_failed("axis {} has no elements to pad with", sizes.size());
    sizes.push_back(before + (size == 0 ? 0 : (size - 1) * dilation + 1) + after);
  }
  NNEMU_TRY_VALUE(shape, to_dimensions(sizes));
  outputs[0].dimensions = shape;
  return {};
}

Status infer_concatenate(const OperationView& operation, std::span<OperandType> outputs) {
  Dimensions shape = operation.inputs[1].dimensions();
  NNEMU_TRY_VALUE(axis, Arguments(operation).axis(0, shape.size()));
  std::int64_t total = 0;
  for (std::size_t index = 1; index < operation.inputs.size(); ++index) {
    NNEMU_TRY(require_input_rank(operation, index, shape.size()));
    shape[axis] = operation.inputs[index].dimension(axis);
    NNEMU_TRY(require_input_shape(operation, index, shape));
    total += shape[axis];
  }
  NNEMU_TRY_VALUE(size, to_dimension(total));
  shape[axis] = size;
  outputs[0].dimensions = shape;
  return {};
}

Status infer_split(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  const Dimensions& shape = operation.inputs[0].dimensions();
  NNEMU_TRY_VALUE(axis, arguments.axis(1, shape.size()));
  const std::int64_t whole = shape[axis];
  const std::int64_t parts = std::ssize(outputs);
  NNEMU_TRY_VALUE(sizes, arguments.list_of(2, outputs.size(), (whole + parts - 1) / parts));
  if (!arguments.has(2)) sizes.back() = -1;
  for (const std::int64_t size : sizes) NNEMU_TRY(arguments.require_within(2, size, -1, whole));
  const auto total = [&] { return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}); };
  // The part of size -1 takes what the others leave. Adding 1 to the total cancels that -1.
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end())
    *open = std::max<std::int64_t>(whole - (total() + 1), 0);
  if (total() != whole)
    return op_failed("the parts have {} elements in all, but the axis has {}", total(), whole);
  NNEMU_TRY_VALUE(lengths, to_dimensions(sizes));
  for (std::size_t part = 0; part < outputs.size(); ++part) {
    outputs[part].dimensions = shape;
    outputs[part].dimensions[axis] = lengths[part];
  }
  return {};
}

Status infer_tile(const OperationView& operation, std::span<OperandType> outputs) {
  Dimensions shape = operation.inputs[0].dimensions();
  NNEMU_TRY_VALUE(listed, Arguments(operation).list_of(1, shape.size()));
  NNEMU_TRY_VALUE(repeats, to_dimensions(listed));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    NNEMU_TRY_VALUE(size, multiply_dimensions(shape[axis], repeats[axis]));
    shape[axis] = size;
  }
  outputs[0].dimensions = shape;
  return {};
}

Status infer_broadcast(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(wanted, to_dimensions(Arguments(operation).list(1)));
  NNEMU_TRY_VALUE(shape, broadcast_shape(operation.inputs[0].dimensions(), wanted));
  outputs[0].dimensions = shape;
  return {};
}

Status infer_triangle(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(Arguments(operation).require_rank_at_least(0, 2));
  NNEMU_TRY(Arguments(operation).single(2));
  return same_shape(operation, outputs);
}

}  // namespace

Result<AxisList> decode_transposition(const OperationView& operation) {
  const Arguments arguments(operation);
  NNEMU_TRY(arguments.require_elements(1, operation.inputs[0].rank()));
  NNEMU_TRY_VALUE(order, arguments.axes(1, operation.inputs[0].rank()));
  if (!arguments.has(1)) std::ranges::reverse(order);
  return order;
}

Result<SliceParameters> SliceParameters::decode(const OperationView& operation) {
  const Arguments arguments(operation);
  const Dimensions& shape = operation.inputs[0].dimensions();
  NNEMU_TRY_VALUE(axes, arguments.axes(3, shape.size()));
  if (!arguments.has(3)) axes.resize(std::min(axes.size(), operation.inputs[1].elements()));
  NNEMU_TRY_VALUE(starts, arguments.list_of(1, axes.size()));
  NNEMU_TRY_VALUE(ends, arguments.list_of(2, axes.size()));
  NNEMU_TRY_VALUE(steps, arguments.list_of(4, axes.size(), 1));
  SliceParameters slice;
  for (const std::uint32_t size : shape) slice.axes.push_back({.count = size});
  for (std::size_t at = 0; at < axes.size(); ++at) {
    if (steps[at] == 0) return op_failed("the step along axis {} is 0", axes[at]);
    slice.axes[axes[at]] = slice_axis(shape[axes[at]], starts[at], ends[at], steps[at]);
  }
  return slice;
}

Result<PaddingParameters> PaddingParameters::decode(const OperationView& operation) {
  const Arguments arguments(operation);
  NNEMU_TRY_VALUE(mode, arguments.choice<PadMode>(2));
  NNEMU_TRY_VALUE(axes, arguments.axes(4, operation.inputs[0].rank()));
  NNEMU_TRY_VALUE(pads, arguments.list_of(1, 2 * axes.size()));
  NNEMU_TRY_VALUE(dilations, arguments.list_of(5, axes.size(), 1));
  for (const std::int64_t width : pads)
    NNEMU_TRY(arguments.require_within(1, width, -kLargestWidth, kLargestWidth));
  PaddingParameters padding{std::vector<Axis>(operation.inputs[0].rank()), mode};
  for (std::size_t at = 0; at < axes.size(); ++at) {
    NNEMU_TRY(arguments.require_within(5, dilations[at], 1, mode == PadMode::kConstant ? kLargestWidth : 1));
    padding.axes[axes[at]] = {pads[at], pads[axes.size() + at], dilations[at]};
  }
  return padding;
}

void add_copies(Definitions& all) {
  const Slot input = tensor("input");
  const Slot output = tensor("output");
  define(all, kTranspose, "transpose", {input, optional(integer_list("order"))}, {output}, infer_transpose);
  define(all, kSlice, "slice",
         {input, integer_list("starts"), integer_list("ends"), optional(integer_list("axes")),
          optional(integer_list("steps"))},
         {output}, infer_slice);
  define(all, kUpdateSlice, "update_slice", {input, tensor("update"), integer_list("starts")}, {output},
         infer_update_slice);
  define(all, kPad, "pad",
         {input, integer_list("pads"), optional(integer("mode")), optional(tensor("value")),
          optional(integer_list("axes")), optional(integer_list("dilations"))},
         {output}, infer_pad);
  define(all, kConcatenate, "concatenate", {integer("axis"), input.repeated()}, {output}, infer_concatenate);
  define(all, kSplit, "split", {input, integer("axis"), optional(integer_list("sizes"))}, {output.repeated()},
         infer_split);
  define(all, kTile, "tile", {input, integer_list("repeats")}, {output}, infer_tile);
  define(all, kBroadcast, "broadcast", {input, integer_list("shape")}, {output}, infer_broadcast);
  define(all, kTriangle, "triangle", {input, boolean("upper"), optional(integer_list("diagonal"))}, {output},
         infer_triangle);
}

}  // namespace nnemu::ops::internal
