#include "emulator/models/operators/pooling.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/conversion.h"
#include "runtime/operations/internal/indexing.h"
#include "runtime/operations/internal/windows.h"

namespace nnemu::source {
namespace {

using enum OperationCode;
using ops::internal::Pooling;

struct PoolGeometry {
  PoolGeometry(const NodeView& node, const Window& window, const Integers& size, bool round_up)
      : input(ImageShape::of(node.shape(0), window.layout)),
        axes(slide(window, input.spatial, size.empty() ? input.spatial : to_shape(size), round_up)),
        output{input.batch, output_sizes(axes), input.channels} {}

  // Returns the number of elements that all the windows cover.
  double visits() const {
    auto count = static_cast<double>(element_count(output.in(Layout::kChannelsLast)));
    for (std::size_t at = 0; at < axes.size(); ++at)
      count *= std::min<double>(axes[at].size, input.spatial[at]);
    return count;
  }

  ImageShape input;
  std::vector<WindowAxis> axes;
  ImageShape output;
};

Emitter::Arguments pool_arguments(const Value& x, Pooling pooling, const std::vector<WindowAxis>& axes,
                                  bool round_up) {
  return {x,
          ops::internal::parameter(pooling),
          each_axis(axes, &WindowAxis::size),
          each_axis(axes, &WindowAxis::stride),
          each_axis(axes, &WindowAxis::dilation),
          pads_of(axes),
          ops::internal::parameter(ops::internal::AutoPad::kExplicit),
          round_up};
}

Value internal_pool(Emitter& emitter, const Pool& op, const Value& x, const std::vector<WindowAxis>& axes) {
  const Pooling average = op.counts_padding ? Pooling::kAverageWithPadding : Pooling::kAverage;
  const auto pooled = [&](const Value& values, Pooling pooling) {
    return emitter.emit(ops::internal::kPool, pool_arguments(values, pooling, axes, op.round_up));
  };
  if (op.function != Pool::Function::kL2)
    return pooled(x, op.function == Pool::Function::kMax ? Pooling::kMaximum : average);
  const Value values = real(emitter, x);
  return unary(emitter, kSqrt, pooled(binary(emitter, kMul, values, values), average));
}

// Returns, for each position along one axis, where its window starts in the input. The values broadcast
// against an image whose channels come last.
Value window_starts(const WindowAxis& axis, std::size_t spatial_axis) {
  Integers starts(axis.output);
  for (std::size_t at = 0; at < starts.size(); ++at)
    starts[at] = static_cast<std::int32_t>(static_cast<std::int64_t>(at) * axis.stride - axis.before);
  return integers_constant(with_size({1, 1, 1, 1}, 1 + spatial_axis, axis.output), std::move(starts));
}

Dimensions unpooled_shape(const MaxUnpool& op, Dimensions shape) {
  if (op.size.size() != 2) invalid("its window must have a height and a width");
  for (std::size_t at = 0; at < 2; ++at) {
    const std::int64_t last = op.window.padding == Padding::kValid ? op.size[at] : op.window.stride(at);
    shape[1 + at] = to_size((std::int64_t{shape[1 + at]} - 1) * op.window.stride(at) + last);
  }
  return shape;
}

}  // namespace

void Pool::infer(Inference& node) const {
  const PoolGeometry geometry(node, window, size, round_up);
  node.set_shape(geometry.output.in(window.layout));
  node.set_work(WorkClass::kPooling, 0, geometry.visits());
}

void Pool::lower(const Lowering& node, Emitter& emitter) const {
  const PoolGeometry geometry(node, window, size, round_up);
  const Value x = to_channels_last(emitter, node.input(0), window.layout);
  const bool is_padded =
      std::ranges::any_of(pads_of(geometry.axes), [](std::int32_t pad) { return pad != 0; });
  const bool has_nnapi_form =
      x.rank() <= kCarriedRank && !window.is_dilated() && !(counts_padding && is_padded) &&
      geometry.output.spatial == PoolGeometry(node, window, size, /*round_up=*/false).output.spatial;
  Value y;
  if (has_nnapi_form && emitter.suits_nnapi(x)) {
    const std::vector<WindowAxis> axes = as_image(geometry.axes);
    Emitter::Arguments arguments{as_image(x)};
    std::ranges::copy(nnapi_window(window, axes), std::back_inserter(arguments));
    arguments.insert(arguments.end(), {axes[1].size, axes[0].size, fused_code(activation)});
    y = emitter.emit(function == Function::kAverage ? kAveragePool2D
                     : function == Function::kMax   ? kMaxPool2D
                                                    : kL2Pool2D,
                     arguments);
  } else {
    y = clamp_as_fused(emitter, internal_pool(emitter, *this, x, geometry.axes), fused_code(activation));
  }
  // TFLite keeps the stored numbers even if the output has another scale. An ONNX model means the real
  // values.
  const bool keeps_numbers = window.layout == Layout::kChannelsLast && y.code() == x.code();
  y = keeps_numbers ? relabel(emitter, y, node.output_type()) : convert(emitter, y, node.output_type());
  y = after_fused(emitter, y.as(geometry.output.in(Layout::kChannelsLast)), activation);
  node.set(from_channels_last(emitter, y, window.layout));
}

void MaxPoolWithPositions::infer(Inference& node) const {
  node.shape_of_rank(0, 4);
  const PoolGeometry geometry(node, window, size, /*round_up=*/false);
  node.set_shape(geometry.output.in(window.layout), 0);
  node.set_shape(geometry.output.in(window.layout), 1);
  node.set_work(WorkClass::kPooling, 0, geometry.visits());
}

void MaxPoolWithPositions::lower(const Lowering& node, Emitter& emitter) const {
  const PoolGeometry geometry(node, window, size, /*round_up=*/false);
  const Value x = node.input(0);
  const Values found = emitter.emit_many(
      ops::internal::kPool, pool_arguments(x, Pooling::kMaximum, geometry.axes, /*round_up=*/false),
      {x.element_type(), {kI64}});
  node.set(activate(emitter, found[0], activation), 0);
  if (!node.has_output(1)) return;

  // The kernel gives each position as row * width + column in the image. MediaPipe counts within the window.
  const Value in_image = emitter.emit(ops::internal::kCast, {found[1]}, {kI32});
  const auto [row, column] = floored_division(emitter, in_image, scalar_like(in_image, x.dimension(2)));
  const Value down = binary(emitter, kSub, row, window_starts(geometry.axes[0], 0));
  const Value across = binary(emitter, kSub, column, window_starts(geometry.axes[1], 1));
  const Value in_window = binary(emitter, kAdd, binary(emitter, kMul, down, geometry.axes[1].size), across);
  node.set(cast(emitter, in_window, node.output_type(1)), 1);
}

void MaxUnpool::infer(Inference& node) const {
  if (node.shape_of_rank(0, 4) != node.shape(1)) {
    invalid("positions of shape {} do not suit values of {}", to_string(node.shape(1)),
            to_string(node.shape(0)));
  }
  node.set_shape(unpooled_shape(*this, node.shape(0)));
  node.set_work(WorkClass::kPooling);
}

void MaxUnpool::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const Dimensions& shape = node.output_shape();
  const std::vector<WindowAxis> axes = slide(window, axes_of(shape, 1, 3), to_shape(size));
  const Value in_window = cast(emitter, node.input(1), {kI32});
  const auto [down, across] = floored_division(emitter, in_window, scalar_like(in_window, axes[1].size));
  const Value row = binary(emitter, kAdd, down, window_starts(axes[0], 0));
  const Value column = binary(emitter, kAdd, across, window_starts(axes[1], 1));
  const Value in_image = binary(emitter, kAdd, binary(emitter, kMul, row, shape[2]), column);

  const Dimensions flat{shape[0], x.dimension(1) * x.dimension(2), shape[3]};
  const Value zeros =
      emitter.filled(x.type.with_dimensions({shape[0], shape[1] * shape[2], shape[3]}), x.type.zero_point);
  node.set(emitter.emit(ops::internal::kScatterElements, {zeros, in_image.as(flat), x.as(flat), 1}));
}

}  // namespace nnemu::source
