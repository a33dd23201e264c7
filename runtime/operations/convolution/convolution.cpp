#include "runtime/operations/convolution/convolution.h"

#include <algorithm>

#include "runtime/operations/convolution/weights.h"
#include "runtime/operations/families.h"

namespace nnemu::ops {
namespace {

// Returns the dimension of the filter that corresponds to the output channels.
std::uint32_t channel_dimension(OperationCode code) {
  return code == OperationCode::kDepthwiseConv2D ? 3 : 0;
}

// A convolution's padding is either explicit, with an amount for each side, or implicit, with one scheme such
// as SAME. The explicit form has an integer at the position where the implicit form has its layout flag or
// has ended.
bool has_explicit_padding(const OperationView& operation) {
  const bool has_count =
      operation.code == OperationCode::kDepthwiseConv2D || operation.code == OperationCode::kGroupedConv2D;
  const std::size_t flag = operation.code == OperationCode::kTransposeConv2D || has_count ? 8 : 7;
  return flag < operation.inputs.size() && operation.inputs[flag].code() == OperandCode::kInt32;
}

// Returns the number of groups. `count` is the depth multiplier of a depthwise convolution, and otherwise the
// requested number of groups.
Result<std::uint32_t> count_groups(const OperationView& operation, const Window& window, std::int64_t count) {
  const OperandView& filter = operation.inputs[1];
  const std::uint32_t channels = window.input.channels;
  if (operation.code == OperationCode::kDepthwiseConv2D) {
    if (count <= 0) return op_failed("multiplier is {}; it must be above 0", count);
    if (filter.dimension(0) == 1 && filter.dimension(3) == channels * count) return channels;
    return op_failed(
        "filter has shape {}; for {} channels and multiplier {} it must be [1, height, width, {}]",
        to_string(filter.dimensions()), channels, count, channels * count);
  }
  if (count <= 0 || channels % count != 0 || window.output.channels % count != 0) {
    return op_failed("groups is {}; it must divide the {} input channels and the {} output channels", count,
                     channels, window.output.channels);
  }
  if (filter.dimension(3) == channels / count) return static_cast<std::uint32_t>(count);
  return op_failed("filter has shape {}; its last dimension must be {}, to match the input's channels",
                   to_string(filter.dimensions()), channels / count);
}

// Sets the padding of one axis of a transposed convolution, and returns the output size along that axis.
// `size` is the input's size, and `wanted` is the requested output size, which only SAME padding uses.
// `suffix` is 'w' or 'h', for messages.
Result<std::uint32_t> transposed_output_size(WindowAxis& axis, std::int64_t size, Padding padding,
                                             std::int64_t wanted, char suffix) {
  if (axis.stride <= 0) return op_failed("stride_{} is {}; it must be above 0", suffix, axis.stride);
  if (padding.same) {
    const std::int64_t total =
        ((wanted + axis.stride - 1) / axis.stride - 1) * axis.stride + axis.taps - wanted;
    padding.before = std::max<std::int64_t>(total, 0) / 2;
    padding.after = total - padding.before;
  }
  if (padding.before < 0)
    return op_failed("padding is {} at the start; it must not be negative", padding.before);
  axis.padding = padding.before;
  const std::int64_t outputs = (size - 1) * axis.stride + axis.taps - padding.before - padding.after;
  if (outputs > 0) return to_dimension(outputs);
  return op_failed("padding of {} and {} leaves no output", padding.before, padding.after);
}

// Computes the padding and output shape of a transposed convolution. `output_shape` is null if the padding is
// explicit.
Status set_transposed_output(Window& window, const Paddings& paddings, const OperandView* output_shape) {
  std::int32_t wanted_height = 0;
  std::int32_t wanted_width = 0;
  if (output_shape != nullptr) {
    if (output_shape->elements() != 4)
      return op_failed("output_shape has {} entries; it must have 4", output_shape->elements());
    wanted_height = output_shape->at<std::int32_t>(window.nchw ? 2 : 1);
    wanted_width = output_shape->at<std::int32_t>(window.nchw ? 3 : 2);
  }
  const ImageShape& input = window.input;
  NNEMU_TRY_VALUE(
      width, transposed_output_size(window.horizontal, input.width, paddings.horizontal, wanted_width, 'w'));
  NNEMU_TRY_VALUE(
      height, transposed_output_size(window.vertical, input.height, paddings.vertical, wanted_height, 'h'));
  window.output = {input.batches, height, width, window.output.channels};
  return {};
}

// Fills in the window's input shape, filter size and output channels, and checks the bias.
Status measure_operands(const OperationView& operation, Window& window) {
  NNEMU_TRY_VALUE(input, ImageShape::of(operation.inputs[0], window.nchw));
  const OperandView& filter = operation.inputs[1];
  NNEMU_TRY(require_rank(filter, 4, "filter"));
  if (operation.code != OperationCode::kDepthwiseConv2D) {
    NNEMU_TRY(input.require_pixels());
    if (filter.elements() == 0)
      return op_failed("filter has shape {}; it must not be empty", to_string(filter.dimensions()));
  }
  window.input = input;
  window.output.channels = filter.dimension(channel_dimension(operation.code));
  window.vertical.taps = filter.dimension(1);
  window.horizontal.taps = filter.dimension(2);
  return check_bias(operation, window.output.channels);
}

Status check_channel_dimension(const OperationView& operation) {
  const auto& channels = operation.inputs[1].type->channels;
  const std::uint32_t wanted = channel_dimension(operation.code);
  if (!channels || channels->dimension == wanted) return {};
  return bad_data("filter has its scales along dimension {}; they must be along {}", channels->dimension,
                  wanted);
}

Status check_conv(const OperationView& operation) {
  for (const std::size_t index : {0, 1}) {
    const std::size_t rank = operation.inputs[index].rank();
    if (rank != 0 && rank != 4)
      return bad_data("{} has rank {}; it must have rank 4", index == 0 ? "input" : "filter", rank);
  }
  return check_channel_dimension(operation);
}

// Drivers below feature level 3 need a requantisation multiplier below 1. Android tests for that with the
// input's scale in place of the output's, and so does this function.
FeatureLevel convolution_level(const OperationView& operation) {
  const OperandType& input = *operation.inputs[0].type;
  const bool needs_later = input.code == kQU && input.scale <= input.scale * operation.inputs[1].type->scale;
  return needs_later ? FeatureLevel::k3 : FeatureLevel::k1;
}

Status infer_convolution(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(convolution, ConvolutionParameters::decode(operation));
  outputs[0].dimensions = convolution.window.output.dimensions(convolution.window.nchw);
  return {};
}

// Every weight is used once for each position of the window.
double convolution_work(const OperationView& operation) {
  const Window window = ConvolutionParameters::decode(operation)->window;
  const ImageShape& image = operation.code == OperationCode::kTransposeConv2D ? window.input : window.output;
  return 2.0 * image.batches * image.height * image.width *
         static_cast<double>(operation.inputs[1].elements());
}

// `implicit` and `explicit_form` are the slots that follow the bias in the two padding forms.
std::vector<Signature> convolution_signatures(int first_level, const std::vector<Slot>& implicit,
                                              const std::vector<Slot>& explicit_form) {
  const std::vector<MainType> floats = {{kF32, first_level}, {kF16, 3}};
  const std::vector<MainType> quantized = {{kQU, first_level}, {kQS, 4}};
  std::vector<Signature> signatures;
  for (const std::vector<Slot>& parameters : {implicit, explicit_form}) {
    const auto add = [&](const std::vector<MainType>& types, Slot filter, Slot bias) {
      signatures.push_back({types, join({{tensor("input"), filter, bias}, parameters}), {tensor("output")}});
    };
    add(floats, tensor("filter"), tensor("bias"));
    add(quantized, tensor("filter"), tensor("bias", kI32));
    add(quantized, tensor("filter", kPerChannel), tensor("bias", kI32));
  }
  return signatures;
}

// `rest` holds the slots that follow the strides.
std::vector<Signature> sliding_signatures(int first_level, const std::vector<Slot>& rest) {
  return convolution_signatures(first_level, join({padding_and_stride_slots(false), rest}),
                                join({padding_and_stride_slots(true), rest}));
}

}  // namespace

Result<ConvolutionParameters> ConvolutionParameters::decode(const OperationView& operation) {
  const bool is_transposed = operation.code == OperationCode::kTransposeConv2D;
  const bool is_explicit = has_explicit_padding(operation);
  // Inputs 0 to 2 are the input, the filter and the bias, and the parameters follow them.
  ParameterReader reader(operation, 3);
  const OperandView* output_shape = is_transposed && !is_explicit ? &reader.next() : nullptr;
  const Paddings paddings = Paddings::read(reader, is_explicit);
  Window window;
  window.horizontal.stride = reader.integer();
  window.vertical.stride = reader.integer();
  // This is the depth multiplier of a depthwise convolution, or the number of groups of a grouped one.
  const std::int32_t count = is_transposed || operation.code == OperationCode::kConv2D ? 1 : reader.integer();
  NNEMU_TRY_VALUE(activation, decode_activation(reader.next()));
  window.nchw = reader.flag();
  window.horizontal.dilation = reader.integer(1);
  window.vertical.dilation = reader.integer(1);

  NNEMU_TRY(measure_operands(operation, window));
  NNEMU_TRY_VALUE(groups, count_groups(operation, window, count));
  NNEMU_TRY(is_transposed ? set_transposed_output(window, paddings, output_shape) : window.slide(paddings));
  return ConvolutionParameters{window, groups, activation};
}

void add_convolutions(Definitions& all) {
  const std::vector<Slot> dilated = {integer("activation"), optional_nchw(),
                                     integer("dilation_w").trailing(3).defaults_to(1),
                                     integer("dilation_h").defaults_to(1)};
  const std::vector<Slot> undilated = {integer("activation"), boolean("nchw")};
  all.push_back({.code = OperationCode::kConv2D,
                 .name = "CONV_2D",
                 .signatures = sliding_signatures(1, dilated),
                 .check = check_conv,
                 .level = convolution_level,
                 .infer = infer_convolution,
                 .work = convolution_work,
                 .accepts_empty = true});
  all.push_back({.code = OperationCode::kDepthwiseConv2D,
                 .name = "DEPTHWISE_CONV_2D",
                 .signatures = sliding_signatures(1, join({{integer("multiplier")}, dilated})),
                 .check = check_channel_dimension,
                 .level = convolution_level,
                 .infer = infer_convolution,
                 .work = convolution_work,
                 .accepts_empty = true});
  all.push_back({.code = OperationCode::kGroupedConv2D,
                 .name = "GROUPED_CONV_2D",
                 .signatures = sliding_signatures(3, join({{integer("groups")}, undilated})),
                 .check = check_channel_dimension,
                 .infer = infer_convolution,
                 .work = convolution_work,
                 .unusable_operand = ResultCode::kBadData});
  all.push_back({.code = OperationCode::kTransposeConv2D,
                 .name = "TRANSPOSE_CONV_2D",
                 .signatures = convolution_signatures(
                     3, join({{integers("output_shape")}, padding_and_stride_slots(false), undilated}),
                     join({padding_and_stride_slots(true), undilated})),
                 .check = check_channel_dimension,
                 .infer = infer_convolution,
                 .work = convolution_work,
                 .accepts_empty = true});
}

}  // namespace nnemu::ops
