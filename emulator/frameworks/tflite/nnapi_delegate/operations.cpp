#include "emulator/frameworks/tflite/nnapi_delegate/operations.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "emulator/models/graph/errors.h"
#include "emulator/models/operators/binary.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/image.h"
#include "emulator/models/operators/indexing.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/matrix.h"
#include "emulator/models/operators/normalization.h"
#include "emulator/models/operators/pooling.h"
#include "emulator/models/operators/reduction.h"
#include "emulator/models/operators/slicing.h"
#include "emulator/models/operators/unary.h"

namespace nnemu::frameworks {
namespace operations {
namespace {

using enum OperationCode;
using Arguments = ModelWriter::Arguments;
using source::Integers;

constexpr std::int32_t kNoActivation = 0;
// This is the value of NNAPI's layout argument. It is false because TFLite's tensors are always
// channels-last.
constexpr bool kChannelsFirst = false;

template <class Kind>
const Kind& parameters(const ModelWriter& writer) {
  return writer.node().parameters<Kind>();
}

template <class Kind>
std::int32_t activation(const ModelWriter& writer) {
  return static_cast<std::int32_t>(parameters<Kind>(writer).activation);
}

std::int32_t input_size(const ModelWriter& writer, std::size_t input, std::int64_t axis) {
  const Dimensions& shape = writer.node().input(input).shape;
  return static_cast<std::int32_t>(shape[source::axis_in(shape.size(), axis)]);
}

std::int32_t positive_axis(std::int32_t axis, const source::Tensor& tensor) {
  return static_cast<std::int32_t>(source::axis_in(tensor.rank(), axis));
}

Arguments all_inputs(ModelWriter& writer) {
  Arguments inputs;
  for (std::size_t at = 0; at < writer.node().input_count(); ++at) inputs.emplace_back(writer.input(at));
  return inputs;
}

ModelWriter::Operands all_outputs(ModelWriter& writer) {
  ModelWriter::Operands outputs;
  for (std::size_t at = 0; at < writer.node().output_count(); ++at) outputs.push_back(writer.output(at));
  return outputs;
}

// Makes a tensor of one element, which is a float or else one stored byte.
OperandIndex single_value(ModelWriter& writer, const OperandType& like, float value) {
  const OperandType type = like.with_dimensions({1});
  if (!is_quantized(type.code)) return writer.constant(type, Constant::of<float>({value}));
  return writer.constant(type,
                         Constant::of<std::uint8_t>({static_cast<std::uint8_t>(static_cast<int>(value))}));
}

void reshape_to_output(ModelWriter& writer, OperandIndex operand) {
  const Dimensions& shape = writer.node().output().shape;
  writer.emit(kReshape, {operand, shape.empty() ? Integers{1} : source::to_integers(shape)});
}

// The node's inputs and outputs are the operation's.
template <OperationCode kCode>
void write_plain(ModelWriter& writer) {
  const Arguments inputs = all_inputs(writer);
  writer.emit(kCode, inputs, all_outputs(writer));
}

// Convolutions and matrix products

// A missing bias becomes zeros.
OperandIndex bias(ModelWriter& writer, std::size_t at, OperandIndex input, OperandIndex weights,
                  std::int32_t size) {
  if (writer.node().has_input(at)) return writer.input(at);
  const bool is_real = is_float(writer.type_of(input).code);
  const OperandType type{is_real ? OperandCode::kTensorFloat32 : OperandCode::kTensorInt32,
                         {static_cast<std::uint32_t>(size)},
                         writer.type_of(input).scale * writer.type_of(weights).scale};
  // Zero has the same four bytes in float32 and in int32, so this serves both types.
  return writer.constant(type, Constant::of(std::vector<std::int32_t>(type.elements())));
}

// NNAPI takes the padding scheme (1 for SAME, 2 for VALID) and then the strides, width first.
void append_window(Arguments& arguments, const source::Window& window) {
  arguments.insert(arguments.end(),
                   {window.padding == source::Padding::kValid ? 2 : 1, window.stride(1), window.stride(0)});
}

void write_convolution(ModelWriter& writer) {
  const source::Window& window = parameters<source::Convolution>(writer).window;
  const bool is_depthwise = writer.node().is_builtin("DEPTHWISE_CONV_2D");
  const std::int32_t channels = input_size(writer, 0, 3);
  const std::int32_t filter_depth = input_size(writer, 1, 3);
  if (channels == 0 || filter_depth == 0) source::unsupported("it has no channels");
  const bool is_grouped = !is_depthwise && channels != filter_depth;

  const OperandIndex input = writer.input(0);
  const OperandIndex filter = is_depthwise ? writer.input(1) : writer.weights(1);
  Arguments arguments{input, filter,
                      bias(writer, 2, input, filter, input_size(writer, 1, is_depthwise ? 3 : 0))};
  append_window(arguments, window);
  if (is_depthwise) arguments.emplace_back(filter_depth / channels);
  if (is_grouped) arguments.emplace_back(channels / filter_depth);
  arguments.emplace_back(activation<source::Convolution>(writer));
  if (window.dilation(0) != 1 || window.dilation(1) != 1) {
    arguments.insert(arguments.end(), {kChannelsFirst, window.dilation(1), window.dilation(0)});
  } else if (is_grouped) {
    arguments.emplace_back(kChannelsFirst);
  }
  writer.emit(is_depthwise ? kDepthwiseConv2D : is_grouped ? kGroupedConv2D : kConv2D, arguments);
}

// TFLite's inputs are the output shape, the filter, the data and the bias, in that order.
void write_transposed_convolution(ModelWriter& writer) {
  const OperandIndex input = writer.input(2);
  const OperandIndex filter = writer.input(1, ModelWriter::Int8Form::kPerChannel);
  Arguments arguments{input, filter, bias(writer, 3, input, filter, input_size(writer, 1, 0)),
                      writer.input(0)};
  append_window(arguments, parameters<source::TransposedConvolution>(writer).window);
  arguments.insert(arguments.end(), {activation<source::TransposedConvolution>(writer), kChannelsFirst});
  writer.emit(kTransposeConv2D, arguments);
}

void write_fully_connected(ModelWriter& writer) {
  const OperandIndex input = writer.input(0);
  const OperandIndex weights = writer.weights(1);
  const std::int32_t units = input_size(writer, 1, 0);
  const Arguments arguments{input, weights, bias(writer, 2, input, weights, units),
                            activation<source::FullyConnected>(writer)};
  if (!parameters<source::FullyConnected>(writer).keep_dimensions) {
    writer.emit(kFullyConnected, arguments);
    return;
  }
  const OperandType result = writer.type_of(writer.output());
  const auto width = static_cast<std::uint32_t>(std::max(units, 1));
  const OperandIndex rows = writer.temporary(
      result.with_dimensions({static_cast<std::uint32_t>(result.elements() / width), width}));
  writer.emit(kFullyConnected, arguments, {rows});
  reshape_to_output(writer, rows);
}

void write_matrix_product(ModelWriter& writer) {
  const auto& product = parameters<source::MatrixProduct>(writer);
  writer.emit(kBatchMatmul, {writer.input(0), writer.input(1), product.transpose_a, product.transpose_b});
}

// Element-wise operators

template <OperationCode kCode>
void write_arithmetic(ModelWriter& writer) {
  writer.emit(kCode, {writer.input(0), writer.input(1), activation<source::Binary>(writer)});
}

void write_squared_difference(ModelWriter& writer) {
  const Arguments inputs{writer.input(0), writer.input(1), kNoActivation};
  OperandType type = writer.type_of(writer.output());
  if (is_quantized(type.code)) {
    // The difference gets the symmetric range whose square is the output's largest value.
    const bool is_signed = type.code == OperandCode::kTensorQuant8AsymmSigned;
    type.scale = std::sqrt(static_cast<float>((is_signed ? 127 : 255) - type.zero_point) * type.scale) / 127;
    type.zero_point = is_signed ? 0 : 128;
  }
  const OperandIndex difference = writer.temporary(std::move(type));
  writer.emit(kSub, inputs, {difference});
  writer.emit(kMul, {difference, difference, kNoActivation});
}

// NNAPI has no cosine, so this computes sin(pi/2 - x).
void write_cosine(ModelWriter& writer) {
  const OperandIndex input = writer.input(0);
  const OperandType type = writer.type_of(input);
  const OperandIndex angle = writer.temporary(type);
  writer.emit(kSub, {single_value(writer, type, std::numbers::pi_v<float> / 2), input, kNoActivation},
              {angle});
  writer.emit(kSin, {angle});
}

void write_leaky_relu(ModelWriter& writer) {
  const OperandIndex input = writer.input(0);
  float alpha = parameters<source::LeakyRelu>(writer).alpha;
  OperandType type = writer.type_of(input);
  if (is_quantized(type.code)) {
    // The slope is stored exactly, as one step above or below a zero point of 1.
    type.scale = alpha == 0 ? 1 : std::abs(alpha);
    type.zero_point = 1;
    alpha = 1 + alpha / type.scale;
    if (!std::isfinite(alpha)) source::unsupported("its alpha is not finite");
  }
  writer.emit(kPrelu, {input, single_value(writer, type, alpha)});
}

void write_elu(ModelWriter& writer) { writer.emit(kElu, {writer.input(0), 1.0F}); }
void write_softmax(ModelWriter& writer) {
  writer.emit(kSoftmax, {writer.input(0), parameters<source::Softmax>(writer).beta});
}
// The two constants are beta and the axis.
void write_log_softmax(ModelWriter& writer) { writer.emit(kLogSoftmax, {writer.input(0), 1.0F, -1}); }

void write_local_response(ModelWriter& writer) {
  const auto& given = parameters<source::LocalResponseNormalization>(writer);
  writer.emit(kLocalResponseNormalization,
              {writer.input(0), given.radius, given.bias, given.alpha, given.beta});
}

void write_quantize(ModelWriter& writer) {
  OperandIndex real = writer.input(0);
  if (is_8_bit(writer.node().input(0).type)) {
    const OperandIndex stored = real;
    real = writer.temporary({OperandCode::kTensorFloat32, writer.type_of(stored).dimensions});
    writer.emit(kDequantize, {stored}, {real});
  }
  writer.emit(kQuantize, {real});
}

// Images

template <OperationCode kCode>
void write_pool(ModelWriter& writer) {
  const auto& pool = parameters<source::Pool>(writer);
  if (pool.size.size() != 2) source::unsupported("its window does not have two axes");
  Arguments arguments{writer.input(0)};
  append_window(arguments, pool.window);
  arguments.insert(arguments.end(), {pool.size[1], pool.size[0], activation<source::Pool>(writer)});
  writer.emit(kCode, arguments);
}

template <OperationCode kCode>
void write_resize(ModelWriter& writer) {
  const auto& resize = parameters<source::Resize>(writer);
  const Integers size = writer.integers(1);
  Arguments arguments{writer.input(0), size.back(), size.front()};
  if (resize.align_corners || resize.half_pixel_centers) {
    arguments.insert(arguments.end(), {kChannelsFirst, resize.align_corners, resize.half_pixel_centers});
  } else if (kCode == kResizeNearestNeighbor) {
    arguments.emplace_back(kChannelsFirst);
  }
  writer.emit(kCode, arguments);
}

template <OperationCode kCode, class Kind>
void write_blocks(ModelWriter& writer) {
  writer.emit(kCode, {writer.input(0), parameters<Kind>(writer).block_size});
}

void write_batch_to_space(ModelWriter& writer) {
  writer.emit(kBatchToSpaceNd, {writer.input(0), writer.input(1)});
}

// Reductions

// NNAPI's MEAN keeps the input's scale, so adding zero converts to the output's.
void write_mean(ModelWriter& writer) {
  const OperandIndex input = writer.input(0);
  const Arguments arguments{input, writer.input(1),
                            parameters<source::Reduce>(writer).keep_dimensions ? 1 : 0};
  const OperandType result = writer.type_of(writer.output());
  const OperandType unscaled = writer.type_of(input).with_dimensions(result.dimensions);
  if (unscaled.same_elements(result)) {
    writer.emit(kMean, arguments);
    return;
  }
  const OperandIndex mean = writer.temporary(unscaled);
  writer.emit(kMean, arguments, {mean});
  writer.emit(kAdd,
              {mean, single_value(writer, unscaled, static_cast<float>(unscaled.zero_point)), kNoActivation});
}

template <OperationCode kCode>
void write_reduction(ModelWriter& writer) {
  writer.emit(kCode, {writer.input(0), writer.input(1), parameters<source::Reduce>(writer).keep_dimensions});
}

// The node's second input is an axis or a count, which NNAPI takes as a scalar.
template <OperationCode kCode>
void write_with_scalar(ModelWriter& writer) {
  const Arguments inputs{writer.input(0), writer.scalar_input(1)};
  writer.emit(kCode, inputs, all_outputs(writer));
}

// Data movement

void write_reshape(ModelWriter& writer) { reshape_to_output(writer, writer.input(0)); }

void write_squeeze(ModelWriter& writer) {
  const Integers& axes = parameters<source::Squeeze>(writer).axes;
  Arguments arguments{writer.input(0), axes};
  if (axes.empty()) arguments[1] = writer.omitted(OperandCode::kTensorInt32);
  writer.emit(kSqueeze, arguments);
}

void write_concatenation(ModelWriter& writer) {
  Arguments arguments = all_inputs(writer);
  arguments.emplace_back(positive_axis(parameters<source::Concatenate>(writer).axis, writer.node().output()));
  writer.emit(kConcatenation, arguments);
}

void write_pack(ModelWriter& writer) {
  const std::int32_t axis = positive_axis(parameters<source::Pack>(writer).axis, writer.node().output());
  Arguments arguments = all_inputs(writer);
  if (writer.levels().highest >= FeatureLevel::k6) {
    arguments.insert(arguments.begin(), axis);
    writer.emit(kPack, arguments);
    return;
  }
  const std::int64_t size = input_size(writer, 0, axis) * std::ssize(arguments);
  const Dimensions shape =
      source::with_size(writer.node().input(0).shape, static_cast<std::size_t>(axis), size);
  const OperandIndex joined = writer.temporary(writer.type_of(writer.output()).with_dimensions(shape));
  arguments.emplace_back(axis);
  writer.emit(kConcatenation, arguments, {joined});
  reshape_to_output(writer, joined);
}

// The axis is merged with the next one, so that splitting it gives the outputs' shape.
void write_unpack(ModelWriter& writer) {
  const source::Tensor& tensor = writer.node().input(0);
  const std::int32_t axis = positive_axis(parameters<source::Unpack>(writer).axis, tensor);
  const std::int32_t parts = input_size(writer, 0, axis);
  const auto at = static_cast<std::size_t>(axis);
  const Dimensions shape = source::with_size(source::without_axis(tensor.shape, at), at,
                                             std::int64_t{parts} * input_size(writer, 0, axis + 1));
  const OperandIndex input = writer.input(0);
  const OperandIndex merged = writer.temporary(writer.type_of(input).with_dimensions(shape));
  writer.emit(kReshape, {input, source::to_integers(shape)}, {merged});
  writer.emit(kSplit, {merged, axis, parts}, all_outputs(writer));
}

void write_split(ModelWriter& writer) {
  const Arguments inputs{writer.input(1), writer.integer(0),
                         static_cast<std::int32_t>(writer.node().output_count())};
  writer.emit(kSplit, inputs, all_outputs(writer));
}

void write_split_by_sizes(ModelWriter& writer) {
  const NodeContext& node = writer.node();
  const OperandIndex input = writer.input(0);
  const std::size_t axis = source::axis_in(node.input(0).rank(), writer.integer(2));
  Integers begin(node.input(0).rank());
  for (std::size_t at = 0; at < node.output_count(); ++at) {
    const Dimensions& shape = node.output(at).shape;
    writer.emit(kSlice, {input, begin, source::to_integers(shape)}, {writer.output(at)});
    begin[axis] += static_cast<std::int32_t>(size_along(shape, static_cast<std::int64_t>(axis)));
  }
}

void write_strided_slice(ModelWriter& writer) {
  const auto& slice = parameters<source::StridedSlice>(writer);
  Arguments arguments = all_inputs(writer);
  arguments.insert(arguments.end(), {slice.begin_mask, slice.end_mask, slice.shrink_axis_mask});
  writer.emit(kStridedSlice, arguments);
}

void write_gather(ModelWriter& writer) {
  writer.emit(kGather, {writer.input(0), parameters<source::Gather>(writer).axis, writer.input(1)});
}

void write_pad(ModelWriter& writer) {
  Arguments arguments{writer.input(0), writer.input(1)};
  if (writer.node().has_input(2)) arguments.emplace_back(writer.scalar_input(2));
  writer.emit(arguments.size() == 3 ? kPadV2 : kPad, arguments);
}

void write_mirror_pad(ModelWriter& writer) {
  const bool repeats_edge = parameters<source::Pad>(writer).mode == source::Pad::Mode::kSymmetric;
  writer.emit(kMirrorPad, {writer.input(0), writer.input(1), repeats_edge ? 1 : 0});
}

void write_fill(ModelWriter& writer) { writer.emit(kFill, {writer.integers(0), writer.scalar_input(1)}); }

void write_lsh_projection(ModelWriter& writer) {
  constexpr std::int32_t kDense = 2;
  constexpr std::int32_t kSparse = 3;
  writer.emit(kLshProjection,
              {writer.input(0), writer.input(1), writer.input_or_omitted(2, OperandCode::kTensorFloat32),
               parameters<source::LshProjection>(writer).is_dense ? kDense : kSparse});
}

struct Translation {
  void (*write)(ModelWriter&);
  bool converts_int8 = true;
};
// The real delegate forgets to send int8 as uint8 for these operators.
constexpr bool kKeepsInt8 = false;

const std::unordered_map<std::string_view, Translation>& translations() {
  static const std::unordered_map<std::string_view, Translation> kTable = {
      {"CONV_2D", {write_convolution}},
      {"DEPTHWISE_CONV_2D", {write_convolution}},
      {"TRANSPOSE_CONV", {write_transposed_convolution}},
      {"FULLY_CONNECTED", {write_fully_connected}},
      {"BATCH_MATMUL", {write_matrix_product}},
      {"ADD", {write_arithmetic<kAdd>}},
      {"SUB", {write_arithmetic<kSub>}},
      {"MUL", {write_arithmetic<kMul>}},
      {"DIV", {write_arithmetic<kDiv>}},
      {"SQUARED_DIFFERENCE", {write_squared_difference}},
      {"MAXIMUM", {write_plain<kMaximum>}},
      {"MINIMUM", {write_plain<kMinimum>}},
      {"POW", {write_plain<kPow>}},
      {"PRELU", {write_plain<kPrelu>}},
      {"EQUAL", {write_plain<kEqual>}},
      {"NOT_EQUAL", {write_plain<kNotEqual>}},
      {"LESS", {write_plain<kLess>}},
      {"LESS_EQUAL", {write_plain<kLessEqual>}},
      {"GREATER", {write_plain<kGreater>}},
      {"GREATER_EQUAL", {write_plain<kGreaterEqual>}},
      {"LOGICAL_AND", {write_plain<kLogicalAnd>}},
      {"LOGICAL_OR", {write_plain<kLogicalOr>}},
      {"LOGICAL_NOT", {write_plain<kLogicalNot>}},
      {"SELECT", {write_plain<kSelect>}},
      {"ABS", {write_plain<kAbs>}},
      {"NEG", {write_plain<kNeg>}},
      {"FLOOR", {write_plain<kFloor>}},
      {"EXP", {write_plain<kExp>}},
      {"LOG", {write_plain<kLog>}},
      {"SQRT", {write_plain<kSqrt>}},
      {"RSQRT", {write_plain<kRsqrt>}},
      {"SIN", {write_plain<kSin>}},
      {"COS", {write_cosine}},
      {"RELU", {write_plain<kRelu>}},
      {"RELU6", {write_plain<kRelu6>}},
      {"RELU_N1_TO_1", {write_plain<kRelu1>}},
      {"LEAKY_RELU", {write_leaky_relu}},
      {"ELU", {write_elu}},
      {"LOGISTIC", {write_plain<kLogistic>}},
      {"TANH", {write_plain<kTanh>}},
      {"HARD_SWISH", {write_plain<kHardSwish>}},
      {"SOFTMAX", {write_softmax}},
      {"LOG_SOFTMAX", {write_log_softmax}},
      {"L2_NORMALIZATION", {write_plain<kL2Normalization>}},
      {"LOCAL_RESPONSE_NORMALIZATION", {write_local_response}},
      {"CAST", {write_plain<kCast>}},
      {"QUANTIZE", {write_quantize, kKeepsInt8}},
      {"DEQUANTIZE", {write_plain<kDequantize>, kKeepsInt8}},
      {"AVERAGE_POOL_2D", {write_pool<kAveragePool2D>}},
      {"MAX_POOL_2D", {write_pool<kMaxPool2D>}},
      {"L2_POOL_2D", {write_pool<kL2Pool2D>}},
      {"RESIZE_BILINEAR", {write_resize<kResizeBilinear>}},
      {"RESIZE_NEAREST_NEIGHBOR", {write_resize<kResizeNearestNeighbor>}},
      {"SPACE_TO_DEPTH", {write_blocks<kSpaceToDepth, source::SpaceToDepth>}},
      {"DEPTH_TO_SPACE", {write_blocks<kDepthToSpace, source::DepthToSpace>}},
      {"SPACE_TO_BATCH_ND", {write_plain<kSpaceToBatchNd>}},
      {"BATCH_TO_SPACE_ND", {write_batch_to_space}},
      {"MEAN", {write_mean}},
      {"SUM", {write_reduction<kReduceSum>}},
      {"REDUCE_PROD", {write_reduction<kReduceProd>}},
      {"REDUCE_MAX", {write_reduction<kReduceMax>}},
      {"REDUCE_MIN", {write_reduction<kReduceMin>}},
      {"REDUCE_ANY", {write_reduction<kReduceAny>}},
      {"ARG_MAX", {write_with_scalar<kArgmax>}},
      {"ARG_MIN", {write_with_scalar<kArgmin>}},
      {"TOPK_V2", {write_with_scalar<kTopkV2>}},
      {"RESHAPE", {write_reshape}},
      {"SQUEEZE", {write_squeeze, kKeepsInt8}},
      {"EXPAND_DIMS", {write_with_scalar<kExpandDims>}},
      {"TRANSPOSE", {write_plain<kTranspose>}},
      {"CONCATENATION", {write_concatenation}},
      {"PACK", {write_pack}},
      {"UNPACK", {write_unpack}},
      {"SPLIT", {write_split}},
      {"SPLIT_V", {write_split_by_sizes}},
      {"SLICE", {write_plain<kSlice>}},
      {"STRIDED_SLICE", {write_strided_slice}},
      {"GATHER", {write_gather}},
      {"TILE", {write_plain<kTile>}},
      {"PAD", {write_pad}},
      {"PADV2", {write_pad}},
      {"MIRROR_PAD", {write_mirror_pad}},
      {"REVERSE_V2", {write_plain<kReverse>}},
      {"FILL", {write_fill}},
      {"EMBEDDING_LOOKUP", {write_plain<kEmbeddingLookup>}},
      {"HASHTABLE_LOOKUP", {write_plain<kHashtableLookup>}},
      {"LSH_PROJECTION", {write_lsh_projection}},
      {"RNN", {write_rnn, kKeepsInt8}},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", {write_sequence_rnn, kKeepsInt8}},
      {"SVDF", {write_svdf, kKeepsInt8}},
      {"LSTM", {write_lstm, kKeepsInt8}},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", {write_sequence_lstm, kKeepsInt8}},
      {"BIDIRECTIONAL_SEQUENCE_LSTM", {write_bidirectional_lstm, kKeepsInt8}},
  };
  return kTable;
}

}  // namespace
}  // namespace operations

void write_operations(ModelWriter& writer, const NodeContext& node) {
  const operations::Translation& translation = operations::translations().at(node.node().operator_name);
  writer.begin(node, translation.converts_int8);
  translation.write(writer);
}

}  // namespace nnemu::frameworks
