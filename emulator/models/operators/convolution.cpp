#include "emulator/models/operators/convolution.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include "emulator/models/lowering/lowering.h"
#include "emulator/models/operators/weights.h"
#include "runtime/operations/internal/windows.h"

namespace nnemu::source {
namespace {

using enum OperationCode;

// Returns more / fewer, and throws InvalidModel unless it is a whole number. Some callers want only that
// check.
std::int32_t channel_ratio(std::uint32_t more, std::uint32_t fewer) {
  if (fewer == 0 || more == 0 || more % fewer != 0)
    invalid("{} channels are not a multiple of {}", more, fewer);
  return static_cast<std::int32_t>(more / fewer);
}

void check_bias(const NodeView& node, std::uint32_t channels) {
  if (!node.has_input(2) || node.elements(2) == 0 || node.elements(2) == channels) return;
  invalid("a bias of shape {} does not suit {} channels", to_string(node.shape(2)), channels);
}

// Returns the filter as [outputs, spatial axes..., inputs of one group].
Value outputs_first(Emitter& emitter, const Value& filter, FilterLayout layout, std::int32_t groups) {
  const FilterShape shape = FilterShape::of(filter.shape(), layout);
  const std::uint32_t area = extent(shape.spatial, 0, shape.spatial.size());
  const auto arranged = [&](const Dimensions& merged, const Integers& permutation, std::uint32_t outputs,
                            std::uint32_t inputs) {
    return transpose(emitter, filter.as(merged), permutation)
        .as(joined(joined({outputs}, shape.spatial), {inputs}));
  };
  switch (layout) {
    case FilterLayout::kOSI:
      return filter;
    case FilterLayout::kDepthwise:
    case FilterLayout::kSIO:
      return arranged({area, shape.inputs, shape.outputs}, {2, 0, 1}, shape.outputs, shape.inputs);
    case FilterLayout::kSOI:
      return arranged({area, shape.outputs, shape.inputs}, {1, 0, 2}, shape.outputs, shape.inputs);
    case FilterLayout::kOIS:
      return arranged({shape.outputs, shape.inputs, area}, {0, 2, 1}, shape.outputs, shape.inputs);
    case FilterLayout::kIOS:
      break;
  }
  const auto count = static_cast<std::uint32_t>(groups);
  return arranged({count, shape.inputs / count, shape.outputs, area}, {0, 2, 3, 1}, shape.outputs * count,
                  shape.inputs / count);
}

struct ConvolutionGeometry {
  ImageShape input;
  FilterShape filter;
  std::int32_t groups = 1;
  std::vector<WindowAxis> axes;
  ImageShape output;
};

ConvolutionGeometry geometry_of(const Convolution& op, const NodeView& node) {
  ConvolutionGeometry geometry{ImageShape::of(node.shape(0), op.window.layout),
                               FilterShape::of(node.shape(1), op.filter_layout)};
  geometry.groups = channel_ratio(geometry.input.channels, geometry.filter.inputs);
  channel_ratio(geometry.filter.outputs, geometry.groups);
  geometry.axes = slide(op.window, geometry.input.spatial, geometry.filter.spatial);
  geometry.output = {geometry.input.batch, output_sizes(geometry.axes), geometry.filter.outputs};
  return geometry;
}

// Returns the padding, and the size of the output, for one axis of a transposed convolution.
WindowAxis transposed_axis(const TransposedConvolution& op, std::size_t at, std::int64_t input,
                           std::uint32_t size, std::optional<std::int64_t> given) {
  const Window& window = op.window;
  const std::int64_t stride = window.stride(at);
  if (stride <= 0 || window.dilation(at) <= 0 || size == 0) {
    invalid("a window has size {}, stride {} and dilation {}", size, stride, window.dilation(at));
  }
  const auto entry = [&](const Integers& list) {
    return std::int64_t{at < list.size() ? to_size(list[at]) : 0};
  };
  // `reach` is the span of the dilated filter, and `full` is the size of the output before any padding is
  // removed.
  const std::int64_t reach = to_size((std::int64_t{size} - 1) * window.dilation(at) + 1);
  const std::int64_t full = to_size(std::max<std::int64_t>(input - 1, 0) * stride + reach);
  const std::int64_t extended = full + entry(op.output_padding);
  const bool is_same = window.padding == Padding::kSame || window.padding == Padding::kSameLower;

  std::int64_t before = entry(window.pads_before);
  std::int64_t output = extended - before - entry(window.pads_after);
  if (given) {
    // TFLite pads as the forward convolution of the output would.
    output = *given;
    before =
        is_same
            ? std::max<std::int64_t>(((output + stride - 1) / stride - 1) * stride + reach - output, 0) / 2
            : 0;
  } else if (is_same || !op.output_sizes.empty()) {
    output = op.output_sizes.empty() ? input * stride : entry(op.output_sizes);
    const std::int64_t total = std::max<std::int64_t>(extended - output, 0);
    before = window.padding == Padding::kSame ? total / 2 : total - total / 2;
  }
  return {static_cast<std::int32_t>(size),
          window.stride(at),
          window.dilation(at),
          static_cast<std::int32_t>(to_size(before)),
          static_cast<std::int32_t>(full - before - output),
          to_size(output)};
}

ConvolutionGeometry geometry_of(const TransposedConvolution& op, const NodeView& node) {
  ConvolutionGeometry geometry{ImageShape::of(node.shape(0), op.window.layout),
                               FilterShape::of(node.shape(1), op.filter_layout), op.groups};
  const ImageShape& input = geometry.input;
  if (input.channels != geometry.filter.inputs || input.spatial.size() != geometry.filter.spatial.size()) {
    invalid("a filter of shape {} does not suit an input of {}", to_string(node.shape(1)),
            to_string(node.shape(0)));
  }
  channel_ratio(input.channels, to_size(op.groups));
  std::optional<ImageShape> given;
  if (node.has_input(3)) {
    given =
        ImageShape::of(to_shape(node.argument(3).as({static_cast<std::uint32_t>(node.rank(0))}).integers()),
                       op.window.layout);
  }
  for (std::size_t at = 0; at < input.spatial.size(); ++at) {
    geometry.axes.push_back(transposed_axis(op, at, input.spatial[at], geometry.filter.spatial[at],
                                            given ? std::optional(given->spatial[at]) : std::nullopt));
  }
  geometry.output = {input.batch, output_sizes(geometry.axes),
                     to_size(std::int64_t{geometry.filter.outputs} * op.groups)};
  return geometry;
}

// Returns the arguments that both internal operations start with.
Emitter::Arguments internal_arguments(const WeightedOperands& operands, const Value& filter,
                                      const std::vector<WindowAxis>& axes, std::int32_t groups,
                                      Activation activation) {
  return {operands.x,
          filter,
          operands.bias ? Emitter::Argument(operands.bias->as({filter.dimension(0)})) : Omitted{},
          each_axis(axes, &WindowAxis::stride),
          each_axis(axes, &WindowAxis::dilation),
          pads_of(axes),
          ops::internal::parameter(ops::internal::AutoPad::kExplicit),
          groups,
          fused_code(activation)};
}

Value nnapi_convolution(Emitter& emitter, const Convolution& op, const ConvolutionGeometry& geometry,
                        const WeightedOperands& operands, bool is_depthwise) {
  Value filter = operands.weights;
  if (op.filter_layout != FilterLayout::kDepthwise) {
    filter = outputs_first(emitter, filter, op.filter_layout, geometry.groups);
    // With one input channel in each group, swapping the first and last axes gives the depthwise layout.
    if (is_depthwise) filter = transpose(emitter, as_image(filter), {3, 1, 2, 0});
  }
  const std::vector<WindowAxis> axes = as_image(geometry.axes);
  Emitter::Arguments arguments{as_image(operands.x), as_image(filter),
                               operands.bias_or_zeros(emitter, geometry.filter.outputs)};
  std::ranges::copy(nnapi_window(op.window, axes), std::back_inserter(arguments));
  const bool is_grouped = !is_depthwise && geometry.groups > 1;
  if (is_depthwise) arguments.emplace_back(channel_ratio(geometry.filter.outputs, geometry.input.channels));
  if (is_grouped) arguments.emplace_back(geometry.groups);
  arguments.insert(arguments.end(), {fused_code(op.activation), /*nchw=*/false});
  if (!is_grouped) arguments.insert(arguments.end(), {axes[1].dilation, axes[0].dilation});
  return emitter.emit(is_depthwise ? kDepthwiseConv2D
                      : is_grouped ? kGroupedConv2D
                                   : kConv2D,
                      arguments, operands.result);
}

void set_image(const Lowering& node, Emitter& emitter, const Value& y, const ImageShape& shape,
               const Window& window, Activation activation) {
  const Value activated = after_fused(emitter, y.as(shape.in(Layout::kChannelsLast)), activation);
  node.set(from_channels_last(emitter, convert(emitter, activated, node.output_type()), window.layout));
}

}  // namespace

FilterShape FilterShape::of(const Dimensions& shape, FilterLayout layout) {
  const std::size_t rank = shape.size();
  if (rank < 3) invalid("a filter of shape {} has too few dimensions", to_string(shape));
  switch (layout) {
    case FilterLayout::kOSI:
      return {shape[0], axes_of(shape, 1, rank - 1), shape.back()};
    case FilterLayout::kDepthwise:
      if (shape[0] != 1) invalid("a depthwise filter of shape {} must start with 1", to_string(shape));
      return {shape.back(), axes_of(shape, 1, rank - 1), 1};
    case FilterLayout::kSIO:
      return {shape.back(), axes_of(shape, 0, rank - 2), shape[rank - 2]};
    case FilterLayout::kSOI:
      return {shape[rank - 2], axes_of(shape, 0, rank - 2), shape.back()};
    case FilterLayout::kOIS:
      return {shape[0], axes_of(shape, 2, rank), shape[1]};
    case FilterLayout::kIOS:
      break;
  }
  return {shape[1], axes_of(shape, 2, rank), shape[0]};
}

void Convolution::infer(Inference& node) const {
  const ConvolutionGeometry geometry = geometry_of(*this, node);
  check_bias(node, geometry.filter.outputs);
  node.set_shape(geometry.output.in(window.layout));
  const bool is_depthwise =
      geometry.filter.inputs == 1 && (geometry.groups > 1 || filter_layout == FilterLayout::kDepthwise);
  const double positions =
      static_cast<double>(element_count(geometry.output.spatial)) * geometry.output.batch;
  node.set_work(is_depthwise ? WorkClass::kDepthwiseConvolution : WorkClass::kConvolution,
                positions * static_cast<double>(node.elements(1)));
}

void Convolution::lower(const Lowering& node, Emitter& emitter) const {
  const ConvolutionGeometry geometry = geometry_of(*this, node);
  const Value x = to_channels_last(emitter, node.input(0), window.layout);
  // TFLite's CONV_2D stays a grouped convolution for NNAPI, even if each group has one channel.
  const bool stays_grouped = filter_layout == FilterLayout::kOSI && emitter.prefers_nnapi();
  const bool is_depthwise = filter_layout == FilterLayout::kDepthwise ||
                            (geometry.groups > 1 && geometry.filter.inputs == 1 && !stays_grouped);
  const bool has_nnapi_form =
      x.rank() <= kCarriedRank && (is_depthwise || geometry.groups == 1 || !window.is_dilated());
  const WeightedOperands operands(node, emitter, x, has_nnapi_form && emitter.suits_nnapi(x));
  Value y;
  if (has_nnapi_form && emitter.suits_nnapi(operands.x)) {
    y = nnapi_convolution(emitter, *this, geometry, operands, is_depthwise);
  } else {
    const Value filter = outputs_first(emitter, operands.weights, filter_layout, geometry.groups);
    y = emitter.emit(ops::internal::kConvolution,
                     internal_arguments(operands, filter, geometry.axes, geometry.groups, activation),
                     operands.result);
  }
  set_image(node, emitter, y, geometry.output, window, activation);
}

void TransposedConvolution::infer(Inference& node) const {
  // The work does not depend on the output's shape, which may not be known until run time.
  const ImageShape input = ImageShape::of(node.shape(0), window.layout);
  const double positions = static_cast<double>(element_count(input.spatial)) * input.batch;
  node.set_work(WorkClass::kConvolution, positions * static_cast<double>(node.elements(1)));
  const ConvolutionGeometry geometry = geometry_of(*this, node);
  check_bias(node, geometry.output.channels);
  node.set_shape(geometry.output.in(window.layout));
}

void TransposedConvolution::lower(const Lowering& node, Emitter& emitter) const {
  const ConvolutionGeometry geometry = geometry_of(*this, node);
  const Value x = to_channels_last(emitter, node.input(0), window.layout);
  const bool has_nnapi_form = x.rank() <= kCarriedRank && groups == 1 && !window.is_dilated();
  const WeightedOperands operands(node, emitter, x, has_nnapi_form && emitter.suits_nnapi(x));
  const Value filter = outputs_first(emitter, operands.weights, filter_layout, groups);
  Value y;
  if (has_nnapi_form && emitter.suits_nnapi(operands.x)) {
    // NNAPI's implicit padding can miss the wanted size, so the padding is always explicit.
    Emitter::Arguments arguments{as_image(operands.x), as_image(filter),
                                 operands.bias_or_zeros(emitter, filter.dimension(0))};
    std::ranges::copy(nnapi_window({Padding::kExplicit}, as_image(geometry.axes)),
                      std::back_inserter(arguments));
    arguments.insert(arguments.end(), {fused_code(activation), /*nchw=*/false});
    y = emitter.emit(kTransposeConv2D, arguments, operands.result);
  } else {
    // The size of the output fixes where each axis ends, so the end padding is 0 and output_padding is
    // omitted.
    std::vector<WindowAxis> axes = geometry.axes;
    for (WindowAxis& axis : axes) axis.after = 0;
    Emitter::Arguments arguments = internal_arguments(operands, filter, axes, groups, activation);
    arguments.insert(arguments.end(), {Omitted{}, to_integers(geometry.output.spatial)});
    y = emitter.emit(ops::internal::kTransposedConvolution, arguments, operands.result);
  }
  set_image(node, emitter, y, geometry.output, window, activation);
}

}  // namespace nnemu::source
