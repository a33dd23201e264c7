// Convolutions and matrix products.

#include <algorithm>

#include "emulator/models/tflite/lowerings/fused.h"
#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

using enum OperationCode;

// NNAPI has no hybrid form, with 8-bit weights on a float input.
Value weights_for(Emitter& graph, const Value& x, const Value& weights) {
  return x.code() == kF32 ? real_weights(graph, weights) : weights;
}

// NNAPI needs a bias, and holds its scale to a far tighter rule than TFLite does.
Value bias_for(Emitter& graph, const Value& x, const Value& weights, const std::optional<Value>& bias,
               std::uint32_t channels) {
  const OperandType type = x.is_quant8() ? OperandType{kI32, {channels}, x.type.scale * weights.type.scale}
                                         : OperandType{x.code(), {channels}};
  return bias ? relabel(graph, weights_for(graph, x, *bias), type).as({channels}) : graph.filled(type, 0);
}

std::int32_t channel_ratio(std::uint32_t more, std::uint32_t fewer) {
  if (fewer == 0 || more % fewer != 0) malformed("{} channels are not a multiple of {}", more, fewer);
  return static_cast<std::int32_t>(more / fewer);
}

void lower_conv(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::Conv2DOptions>();
  const Value x = node.input(0).of_rank(4);
  const Value filter = weights_for(graph, x, node.input(1).of_rank(4));
  Emitter::Arguments arguments{x,
                               filter,
                               bias_for(graph, x, filter, node.optional_input(2), filter.dimension(0)),
                               scheme_of(options.padding()),
                               options.stride_w(),
                               options.stride_h()};
  const std::int32_t activation = fused_code(options.activation());
  const std::int32_t groups = channel_ratio(x.dimension(3), filter.dimension(3));
  if (groups == 1) {
    arguments.insert(arguments.end(), {activation, false, options.dilation_w(), options.dilation_h()});
  } else if (options.dilation_w() == 1 && options.dilation_h() == 1) {
    arguments.insert(arguments.end(), {groups, activation, false});
  } else {
    no_lowering("NNAPI's grouped convolution has no dilation");
  }
  const Value y = graph.emit(groups == 1 ? kConv2D : kGroupedConv2D, arguments, node.output_type());
  node.set(after_fused(graph, y, options.activation()));
}

void lower_depthwise_conv(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::DepthwiseConv2DOptions>();
  const Value x = node.input(0).of_rank(4);
  const Value filter = weights_for(graph, x, node.input(1).of_rank(4));
  const Value y =
      graph.emit(kDepthwiseConv2D,
                 {x, filter, bias_for(graph, x, filter, node.optional_input(2), filter.dimension(3)),
                  scheme_of(options.padding()), options.stride_w(), options.stride_h(),
                  channel_ratio(filter.dimension(3), x.dimension(3)), fused_code(options.activation()), false,
                  options.dilation_w(), options.dilation_h()},
                 node.output_type());
  node.set(after_fused(graph, y, options.activation()));
}

// The padding before and after that gives exactly the wanted size, which NNAPI's implicit form can miss.
std::pair<std::int32_t, std::int32_t> transposed_padding(fb::Padding padding, std::int64_t input,
                                                         std::int64_t window, std::int64_t stride,
                                                         std::int64_t wanted) {
  if (stride <= 0) malformed("a stride is {}", stride);
  const std::int64_t same = ((wanted + stride - 1) / stride - 1) * stride + window - wanted;
  const std::int64_t before = padding == fb::Padding::SAME ? std::max<std::int64_t>(same, 0) / 2 : 0;
  return {before, std::int64_t{to_size((input - 1) * stride + window)} - before - wanted};
}

void lower_transpose_conv(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::TransposeConvOptions>();
  const Dimensions wanted = to_shape(node.input(0).as({4}).integers());
  const Value x = node.input(2).of_rank(4);
  const Value filter = weights_for(graph, x, node.input(1).of_rank(4));
  const auto [top, bottom] = transposed_padding(options.padding(), x.dimension(1), filter.dimension(1),
                                                options.stride_h(), wanted[1]);
  const auto [left, right] = transposed_padding(options.padding(), x.dimension(2), filter.dimension(2),
                                                options.stride_w(), wanted[2]);
  const Value y = graph.emit(
      kTransposeConv2D,
      {x, filter, bias_for(graph, x, filter, node.optional_input(3), filter.dimension(0)), left, right, top,
       bottom, options.stride_w(), options.stride_h(), fused_code(options.activation()), false},
      node.output_type());
  node.set(after_fused(graph, y, options.activation()));
}

// Gives [rows, units]. Only NNAPI's convolutions take per-channel weights.
Value dense_layer(Emitter& graph, const Value& x, const Value& stored_weights,
                  const std::optional<Value>& stored_bias, std::int32_t activation,
                  const OperandType& result) {
  Value weights = weights_for(graph, x, stored_weights.of_rank(2));
  const std::uint32_t units = weights.dimension(0);
  const std::uint32_t depth = weights.dimension(1);
  const auto rows = static_cast<std::uint32_t>(x.elements() / std::max(depth, 1U));
  const Value flat = x.as({rows, depth});
  const Value bias = bias_for(graph, x, weights, stored_bias, units);
  if (weights.code() != kPerChannel)
    return graph.emit(kFullyConnected, {x.rank() < 2 ? flat : x, weights, bias, activation}, result);

  weights.type.dimensions = {units, 1, 1, depth};
  return graph
      .emit(kConv2D,
            {x.as({rows, 1, 1, depth}), weights, bias, scheme_of(fb::Padding::VALID), 1, 1, activation},
            result)
      .as({rows, units});
}

// The leading dimensions of `x`, then the units of `y`.
Value with_leading_dimensions(const Value& y, const Value& x) {
  return y.as(with_size(x.shape(), axis_in(x.rank(), -1), y.dimension(1)));
}

void lower_fully_connected(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::FullyConnectedOptions>();
  if (options.weights_format() != 0) no_lowering("its weights are shuffled for another kernel");
  const Value x = node.input(0);
  const Value y = dense_layer(graph, x, node.input(1), node.optional_input(2),
                              fused_code(options.activation()), node.output_type());
  node.set(
      after_fused(graph, options.keep_num_dims() ? with_leading_dimensions(y, x) : y, options.activation()));
}

Dimensions batch_of(const Value& matrices) {
  return {matrices.shape().begin(), matrices.shape().begin() + axis_in(matrices.rank(), -2)};
}

Dimensions with_batch(Dimensions batch, const Value& matrices) {
  batch.insert(batch.end(), matrices.shape().end() - 2, matrices.shape().end());
  return batch;
}

void lower_batch_matmul(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::BatchMatMulOptions>();
  Value a = node.input(0);
  Value b = weights_for(graph, a, node.input(1));
  OperandType result = node.output_type();
  if (a.code() == kQU || b.code() == kPerChannel) {
    a = real(graph, a);
    b = real(graph, b);
    result = {kF32};
  }
  if (b.constant && b.rank() == 2 && !options.adj_x() && a.code() != kI32) {
    const Value weights = options.adj_y() ? b : transpose(graph, b, {1, 0});
    node.set(with_leading_dimensions(dense_layer(graph, a, weights, {}, 0, result), a));
    return;
  }
  const Dimensions batch = broadcast_shape(batch_of(a), batch_of(b));
  const Value product =
      graph.emit(kBatchMatmul,
                 {broadcast_to(graph, a, with_batch(batch, a)), broadcast_to(graph, b, with_batch(batch, b)),
                  options.adj_x(), options.adj_y()},
                 result);
  node.set(product.as(with_batch(batch, product)));
}

}  // namespace

Lowerings weighted_lowerings() {
  using enum fb::Code;
  return {{CONV_2D, lower_conv},
          {DEPTHWISE_CONV_2D, lower_depthwise_conv},
          {TRANSPOSE_CONV, lower_transpose_conv},
          {FULLY_CONNECTED, lower_fully_connected},
          {BATCH_MATMUL, lower_batch_matmul}};
}

}  // namespace nnemu::tflite
