#include "emulator/models/operators/onnx/movement.h"

#include <algorithm>
#include <numeric>

#include "emulator/models/lowering/layout.h"
#include "emulator/models/operators/onnx/math.h"

namespace nnemu::source::onnx {
namespace {

AxisRange clamped_range(std::int64_t size, std::int64_t start, std::int64_t end, std::int64_t step) {
  if (step == 0) invalid("a step is 0");
  if (size == 0) return {};
  if (start < 0) start += size;
  if (end < 0) end += size;
  start = std::clamp<std::int64_t>(start, 0, step > 0 ? size : size - 1);
  end = step > 0 ? std::clamp<std::int64_t>(end, 0, size) : std::clamp<std::int64_t>(end, -1, size - 1);
  const std::int64_t distance = step > 0 ? end - start : start - end;
  if (distance <= 0) return {};
  const std::int64_t count = (distance - 1) / std::abs(step) + 1;
  return {start, count, count == 1 ? 1 : step};
}

std::vector<AxisRange> slice_ranges(const NodeView& node) {
  const Integers starts = node.integers(1);
  const Integers ends = node.integers(2);
  const std::vector<std::size_t> axes = listed_axes(node, 3, node.rank(0), starts.size());
  const Integers steps = node.has_input(4) ? node.integers(4) : Integers(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    invalid("its starts, ends, axes and steps differ in length");
  }
  std::vector<AxisRange> ranges;
  for (const std::uint32_t size : node.shape(0)) ranges.push_back({0, size});
  for (std::size_t at = 0; at < axes.size(); ++at) {
    ranges[axes[at]] = clamped_range(node.shape(0)[axes[at]], starts[at], ends[at], steps[at]);
  }
  return ranges;
}

// Returns the range that a PartOfSplit takes. Argument 1 is a list of the parts' sizes, or one size for all
// parts, which defaults to 1. Argument 2 is the position of the part.
AxisRange part_range(const NodeView& node, std::int32_t axis) {
  const std::int64_t length = node.dimension(0, axis);
  if (node.has_input(1) && node.rank(1) == 1) {
    const Integers sizes = node.integers(1);
    const std::size_t part = axis_in(sizes.size(), node.integer(2));
    return {std::accumulate(sizes.begin(), sizes.begin() + as_int(part), std::int64_t{0}), sizes[part]};
  }
  const std::int64_t size = node.has_input(1) ? node.integer(1) : 1;
  if (size <= 0) invalid("its parts have size {}", size);
  const std::int64_t begin = size * as_int(axis_in((length + size - 1) / size, node.integer(2)));
  return {begin, std::min(size, length - begin)};
}

// The next two return the widths before every axis, followed by the widths after every axis.
Integers pad_widths(const NodeView& node) {
  const std::size_t rank = node.rank(0);
  const std::vector<std::size_t> axes = listed_axes(node, 3, rank, rank);
  const Integers listed = node.integers(1);
  if (listed.size() != 2 * axes.size()) invalid("it has {} pads for {} axes", listed.size(), axes.size());
  Integers widths(2 * rank);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    widths[axes[at]] = listed[at];
    widths[rank + axes[at]] = listed[axes.size() + at];
  }
  return widths;
}

Integers centering_widths(const NodeView& node) {
  const std::size_t rank = node.rank(0);
  const std::vector<std::size_t> axes = listed_axes(node, 2, rank, rank);
  const Dimensions sizes = to_shape(node.integers(1));
  if (sizes.size() != axes.size()) invalid("it has {} sizes for {} axes", sizes.size(), axes.size());
  Integers widths(2 * rank);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const std::int32_t growth = as_int(sizes[at]) - as_int(node.shape(0)[axes[at]]);
    widths[axes[at]] = growth / 2;
    widths[rank + axes[at]] = growth - growth / 2;
  }
  return widths;
}

void infer_padding(Inference& node, const Integers& widths) {
  Dimensions shape = node.shape(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = to_size(std::int64_t{shape[axis]} + widths[axis] + widths[shape.size() + axis]);
  }
  node.set_shape(shape);
  node.set_work(WorkClass::kCopy);
}

Value padded(Emitter& emitter, const Value& x, const Integers& widths, internal::PadMode mode,
             const std::optional<Value>& value) {
  if (std::ranges::count(widths, 0) == std::ssize(widths)) return x;
  return in_source_layout(emitter, {x}, [&](const Values& in, const Integers& axes) {
    return emitter.emit(internal::kPad, {in[0], widths, internal::parameter(mode), or_omitted(value), axes});
  });
}

}  // namespace

void Flatten::infer(Inference& node) const {
  const Dimensions& shape = node.shape(0);
  const std::size_t first_column_axis =
      axis == as_int(shape.size()) ? shape.size() : axis_in(shape.size(), axis);
  node.set_shape({extent(shape, 0, first_column_axis), extent(shape, first_column_axis, shape.size())});
  node.set_work(WorkClass::kNone);
}

void Flatten::lower(const Lowering& node, Emitter& /*emitter*/) const { node.set_copied(node.input(0)); }

void Size::infer(Inference& node) const {
  node.set_integers({}, {as_int(node.elements(0))});
  node.set_work(WorkClass::kNone);
}

void SliceAxes::infer(Inference& node) const {
  node.set_partial_copy_work();
  Dimensions shape;
  for (const AxisRange& range : slice_ranges(node)) shape.push_back(to_size(range.count));
  node.set_shape(shape);
}

void SliceAxes::lower(const Lowering& node, Emitter& emitter) const {
  const std::vector<AxisRange> ranges = slice_ranges(node);
  node.set_copied(in_source_layout(emitter, {node.input(0)}, [&](const Values& in, const Integers& axes) {
    std::vector<AxisRange> moved(ranges.size());
    for (std::size_t axis = 0; axis < ranges.size(); ++axis) moved[axes[axis]] = ranges[axis];
    return slice(emitter, in[0], moved, OperationCode::kSlice);
  }));
}

void DeferredSplit::infer(Inference& node) const {
  node.set_shape({0});
  node.set_work(WorkClass::kNone);
}

void PartOfSplit::infer(Inference& node) const {
  node.set_partial_copy_work();
  const std::size_t axis = axis_in(node.rank(0), split.axis);
  const bool keeps_axis = split.keep_dimensions || node.has_input(1);
  const Dimensions shape = with_size(node.shape(0), axis, part_range(node, split.axis).count);
  node.set_shape(keeps_axis ? shape : without_axis(shape, axis));
}

void PartOfSplit::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(
      slice_axis(emitter, node.input(0), axis_in(node.rank(0), split.axis), part_range(node, split.axis)));
}

void PadAxes::infer(Inference& node) const { infer_padding(node, pad_widths(node)); }

void PadAxes::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  std::optional<Value> value = node.optional_input(2);
  if (value) value = Math(emitter).cast(value->as({}), x.type);
  if (x.elements() == 0) {
    const Value fill = value.value_or(scalar_like(x, 0));
    node.set(broadcast_to(emitter, fill, node.output_shape()));
    return;
  }
  node.set(padded(emitter, x, pad_widths(node), mode, value));
}

void CenterCropPad::infer(Inference& node) const { infer_padding(node, centering_widths(node)); }

void CenterCropPad::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(padded(emitter, node.input(0), centering_widths(node), internal::PadMode::kConstant, {}));
}

void Triangle::infer(Inference& node) const {
  if (node.rank(0) < 2) invalid("its input has shape {}, so it holds no matrices", to_string(node.shape(0)));
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy);
}

void Triangle::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(emitter.emit(internal::kTriangle,
                               {node.input(0), upper, or_omitted(node.optional_input(1))},
                               node.argument(0).type));
}

void EyeLike::infer(Inference& node) const {
  node.set_shape(node.shape_of_rank(0, 2));
  node.set_work(WorkClass::kCopy);
}

void EyeLike::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value diagonals =
      math.subtract(math.positions({1, node.dimension(0, 1)}), math.positions({node.dimension(0, 0), 1}));
  const Value ones = math.compare(Comparison::kEqual, diagonals, integers_constant({}, {diagonal}));
  node.set(math.cast(ones, node.output_type()));
}

void PixelShuffle::infer(Inference& node) const {
  const Dimensions& x = node.shape_of_rank(0, 4);
  const std::int64_t block = block_size;
  if (to_space) {
    const std::uint32_t channels = exact_quotient(exact_quotient(x[1], block), block);
    node.set_shape({x[0], channels, to_size(x[2] * block), to_size(x[3] * block)});
  } else {
    const std::uint32_t height = exact_quotient(x[2], block);
    node.set_shape({x[0], to_size(to_size(x[1] * block) * block), height, exact_quotient(x[3], block)});
  }
  node.set_work(WorkClass::kTranspose);
}

void PixelShuffle::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const Dimensions& in = x.shape();
  const Dimensions& out = node.output_shape();
  const std::uint32_t block = to_size(block_size);
  if (!to_space) {
    node.set_copied(
        transpose(emitter, x.as({in[0], in[1], out[2], block, out[3], block}), {0, 3, 5, 1, 2, 4}));
  } else if (blocks_are_innermost) {
    node.set_copied(
        transpose(emitter, x.as({in[0], out[1], block, block, in[2], in[3]}), {0, 1, 4, 2, 5, 3}));
  } else {
    node.set_copied(
        transpose(emitter, x.as({in[0], block, block, out[1], in[2], in[3]}), {0, 3, 4, 1, 5, 2}));
  }
}

}  // namespace nnemu::source::onnx
