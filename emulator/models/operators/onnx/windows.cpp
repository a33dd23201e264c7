#include "emulator/models/operators/onnx/windows.h"

#include <algorithm>

#include "emulator/models/operators/onnx/math.h"
#include "runtime/operations/internal/indexing.h"
#include "runtime/operations/internal/movement.h"
#include "runtime/operations/internal/resampling.h"
#include "runtime/operations/internal/windows.h"

namespace nnemu::source::onnx {
namespace {

std::vector<WindowAxis> pool_axes(const NodeView& node, const Window& window, const Integers& size,
                                  bool round_up) {
  const Dimensions image = spatial_sizes(node.shape(0));
  return slide(window, image, size.empty() ? image : to_shape(size), round_up);
}

double window_elements(const std::vector<WindowAxis>& axes) {
  double elements = 1;
  for (const WindowAxis& axis : axes) elements *= axis.size;
  return elements;
}

void infer_pool(Inference& node, const std::vector<WindowAxis>& axes) {
  const Dimensions shape = joined(axes_of(node.shape(0), 0, 2), output_sizes(axes));
  node.set_shape(shape);
  node.set_shape(shape, 1);
  node.set_work(WorkClass::kPooling, 0, static_cast<double>(element_count(shape)) * window_elements(axes));
}

Emitter::Arguments pool_arguments(const Lowering& node, Emitter& emitter, internal::Pooling pooling,
                                  const std::vector<WindowAxis>& axes, bool round_up) {
  Integers size;
  for (const WindowAxis& axis : axes) size.push_back(axis.size);
  Emitter::Arguments arguments{to_channels_last(emitter, node.input(0), Layout::kChannelsFirst),
                               internal::parameter(pooling), size};
  append_window(arguments, axes);
  arguments.emplace_back(round_up);
  return arguments;
}

// Returns the shape that pooling would reduce to that of argument 0.
Dimensions unpooled_shape(const NodeView& node, const Window& window, const Integers& size) {
  Dimensions shape = node.shape_of_rank(0, size.size() + 2);
  const auto entry = [](const Integers& list, std::size_t axis) {
    return axis < list.size() ? list[axis] : 0;
  };
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    shape[axis + 2] = to_size((std::int64_t{shape[axis + 2]} - 1) * window.stride(axis) + size[axis] -
                              entry(window.pads_before, axis) - entry(window.pads_after, axis));
  }
  return shape;
}

// Returns the coordinate on one axis of the image for each element of the window at each of its positions.
// The result broadcasts to the window's sizes followed by the output's sizes.
Value window_coordinates(const Math& math, const std::vector<WindowAxis>& axes, std::size_t at) {
  const WindowAxis& axis = axes[at];
  const std::size_t rank = 2 * axes.size();
  const auto times = [&](const Value& positions, std::int32_t step) {
    return math.multiply(positions, integers_constant({}, {step}));
  };
  const Value within = times(math.positions(along(at, rank, to_size(axis.size))), axis.dilation);
  const Value starts = times(math.positions(along(axes.size() + at, rank, axis.output)), axis.stride);
  return math.subtract(math.add(within, starts), integers_constant({}, {axis.before}));
}

}  // namespace

Dimensions spatial_sizes(const Dimensions& shape) {
  if (shape.size() < 3) invalid("a tensor of shape {} has no spatial axes", to_string(shape));
  return axes_of(shape, 2, shape.size());
}

void infer_convolution(Inference& node, const Window& window) {
  const Dimensions& filter = node.shape_of_rank(1, node.rank(0));
  const Dimensions positions =
      output_sizes(slide(window, spatial_sizes(node.shape(0)), spatial_sizes(filter)));
  const std::uint32_t groups = exact_quotient(node.dimension(0, 1), filter[1]);
  // This checks that the output channels divide evenly into the groups.
  exact_quotient(filter[0], groups);
  const Dimensions shape = joined({node.dimension(0, 0), filter[0]}, positions);
  node.set_shape(shape);
  node.set_work(groups > 1 && filter[1] == 1 ? WorkClass::kDepthwiseConvolution : WorkClass::kConvolution,
                static_cast<double>(element_count(shape)) * extent(filter, 1, filter.size()));
}

void append_window(Emitter::Arguments& arguments, const std::vector<WindowAxis>& axes) {
  Integers strides;
  Integers dilations;
  Integers pads;
  for (const WindowAxis& axis : axes) {
    strides.push_back(axis.stride);
    dilations.push_back(axis.dilation);
    pads.push_back(axis.before);
  }
  for (const WindowAxis& axis : axes) pads.push_back(axis.after);
  arguments.insert(arguments.end(),
                   {strides, dilations, pads, internal::parameter(internal::AutoPad::kExplicit)});
}

void MaxPoolWithIndices::infer(Inference& node) const {
  infer_pool(node, pool_axes(node, window, size, round_up));
}

void MaxPoolWithIndices::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const OperandType index_type{OperandCode::kTensorInt64};
  const Values results = emitter.emit_many(internal::kPool,
                                           pool_arguments(node, emitter, internal::Pooling::kMaximum,
                                                          pool_axes(node, window, size, round_up), round_up),
                                           {node.output_type(), index_type});
  node.set(from_channels_last(emitter, results[0], Layout::kChannelsFirst));

  Value indices = from_channels_last(emitter, results[1], Layout::kChannelsFirst);
  const Dimensions image = spatial_sizes(node.shape(0));
  const std::uint32_t pixels = extent(image, 0, image.size());
  if (column_major) {
    Integers reversed = axes_from(0, image.size());
    std::ranges::reverse(reversed);
    const Value renumbered = math.transpose(math.positions(permuted(image, reversed)), reversed);
    indices = math.gather(math.cast(renumbered, index_type).as({pixels}), 0, indices);
  }
  // The kernel's indices count within one channel of one image, and ONNX's count through the whole input. So
  // the start of each channel is added.
  Dimensions planes = axes_of(node.shape(0), 0, 2);
  planes.resize(node.rank(0), 1);
  node.set(math.add(indices, math.multiply(math.cast(math.positions(planes), index_type),
                                           scalar_like(indices, pixels))),
           1);
}

void LpPool::infer(Inference& node) const { infer_pool(node, pool_axes(node, window, size, round_up)); }

void LpPool::lower(const Lowering& node, Emitter& emitter) const {
  Emitter::Arguments arguments = pool_arguments(node, emitter, internal::Pooling::kNorm,
                                                pool_axes(node, window, size, round_up), round_up);
  arguments.emplace_back(static_cast<double>(power));
  node.set(from_channels_last(emitter, emitter.emit(internal::kPool, arguments), Layout::kChannelsFirst));
}

void UnpoolByIndices::infer(Inference& node) const {
  const Dimensions shape = unpooled_shape(node, window, size);
  node.set_shape(node.has_input(2) ? to_shape(node.integers(2)) : shape);
  node.set_work(WorkClass::kCopy);
}

void UnpoolByIndices::lower(const Lowering& node, Emitter& emitter) const {
  // The indices count in the shape that the window implies, and a larger output is padded at the end.
  const Dimensions shape = unpooled_shape(node, window, size);
  const Dimensions& wanted = node.output_shape();
  if (wanted.size() != shape.size()) invalid("its output cannot have shape {}", to_string(wanted));
  const Value x = node.input(0).as({to_size(as_int(node.elements(0)))});
  check_size(x.type.with_dimensions(shape));
  const Value zeros = emitter.filled(x.type.with_dimensions({extent(shape, 0, shape.size())}), 0);
  const Value image =
      emitter.emit(internal::kScatterElements, {zeros, node.input(1).as(x.shape()), x, 0}).as(shape);
  Integers widths(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    widths.push_back(as_int(wanted[axis]) - as_int(shape[axis]));
  node.set_copied(wanted == shape ? image : emitter.emit(internal::kPad, {image, widths}));
}

void ColumnsToImage::infer(Inference& node) const {
  const Dimensions& columns = node.shape_of_rank(0, 3);
  const Dimensions image = to_shape(node.integers(1));
  const Dimensions block = to_shape(node.integers(2));
  if (element_count(output_sizes(slide(window, image, block))) != columns[2]) {
    invalid("an image of sizes {} does not have {} blocks", to_string(image), columns[2]);
  }
  check_size({kB8, block});
  node.set_shape(joined({columns[0], exact_quotient(columns[1], as_int(element_count(block)))}, image));
  node.set_work(WorkClass::kCopy, 0, static_cast<double>(node.elements(0)));
}

void ColumnsToImage::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Dimensions image = spatial_sizes(node.output_shape());
  const std::vector<WindowAxis> axes = slide(window, image, to_shape(node.integers(2)));
  const std::uint32_t pixels = extent(image, 0, image.size());
  // What falls into the padding is added to one extra pixel, which is then dropped.
  Value pixel = integers_constant({}, {0});
  Value is_inside = constant_of({kB8}, {{1.0}});
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const Value coordinate = window_coordinates(math, axes, at);
    const Value size = scalar_like(pixel, image[at]);
    pixel = math.add(math.multiply(pixel, size), coordinate);
    is_inside =
        math.binary(BinaryFunction::kAnd, is_inside, math.compare(Comparison::kLess, coordinate, size));
    is_inside = math.binary(BinaryFunction::kAnd, is_inside,
                            math.compare(Comparison::kGreaterEqual, coordinate, scalar_like(pixel, 0)));
  }
  pixel = math.select(is_inside, pixel, scalar_like(pixel, pixels));
  const std::uint32_t planes = extent(node.output_shape(), 0, 2);
  const Value updates = node.input(0).as({planes, to_size(as_int(pixel.elements()))});
  const Value sums = emitter.emit(internal::kScatterElements,
                                  {emitter.filled(updates.type.with_dimensions({planes, pixels + 1}), 0),
                                   math.broadcast(pixel.as({1, updates.dimension(1)}), updates.shape()),
                                   updates, 1, internal::parameter(internal::ScatterMode::kAdd)});
  node.set(math.slice(sums, 1, {0, pixels}));
}

void DeformableConvolution::infer(Inference& node) const { infer_convolution(node, window); }

void DeformableConvolution::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Dimensions image = spatial_sizes(node.shape(0));
  const Dimensions taps = spatial_sizes(node.shape(1));
  const Dimensions positions = spatial_sizes(node.output_shape());
  const std::vector<WindowAxis> axes = slide(window, image, taps);
  const std::uint32_t tap_count = extent(taps, 0, taps.size());
  const std::uint32_t position_count = extent(positions, 0, positions.size());
  const std::uint32_t channels = exact_quotient(node.dimension(0, 1), offset_groups);
  const std::uint32_t images = to_size(std::int64_t{node.dimension(0, 0)} * offset_groups);

  // Each group of channels is sampled as an image of its own, on a grid that runs from -1 to 1.
  const Value offsets =
      math.real(node.input(2)).as({images, tap_count, to_size(as_int(axes.size())), position_count});
  Values coordinates;
  for (std::size_t at = axes.size(); at-- > 0;) {
    const Value regular = math.broadcast(window_coordinates(math, axes, at), joined(taps, positions));
    const Value moved = math.add(math.slice(offsets, 2, {as_int(at), 1}),
                                 math.cast(regular, offsets.type).as({tap_count, 1, position_count}));
    coordinates.push_back(
        math.scaled(moved, 2.0 / image[at], 1.0 / image[at] - 1).as({images, tap_count, position_count, 1}));
  }
  const Dimensions points = with_rank(
      {to_size(std::int64_t{tap_count} * position_count), to_size(as_int(axes.size()))}, axes.size() + 1);
  const Value x = math.real(node.input(0)).as(joined({images, channels}, image));
  Value samples =
      emitter
          .emit(internal::kGridSample, {to_channels_last(emitter, x, Layout::kChannelsFirst),
                                        math.concatenate(coordinates, 3).as(joined({images}, points)),
                                        internal::parameter(internal::Interpolation::kLinear),
                                        internal::parameter(internal::GridPadding::kZeros), false})
          .as({images, tap_count, position_count, channels});
  if (const auto mask = math.real(node.optional_input(4))) {
    samples = math.multiply(samples, mask->as({images, tap_count, position_count, 1}));
  }

  const std::uint32_t groups = node.dimension(0, 1) / node.dimension(1, 1);
  const std::uint32_t depth = node.dimension(1, 1) * tap_count;
  Value result =
      math.matmul(
              math.real(node.input(1)).as({groups, node.dimension(1, 0) / groups, depth}),
              math.transpose(samples, {0, 3, 1, 2}).as({node.dimension(0, 0), groups, depth, position_count}))
          .as({node.dimension(0, 0), node.dimension(1, 0), position_count});
  if (const auto bias = math.real(node.optional_input(3)))
    result = math.add(result, bias->as({node.dimension(1, 0), 1}));
  node.set(result);
}

}  // namespace nnemu::source::onnx
