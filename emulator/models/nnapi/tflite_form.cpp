#include "emulator/models/nnapi/tflite_form.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "emulator/models/lowering/value.h"
#include "runtime/operations/convolution/convolution.h"
#include "runtime/operations/image/pooling.h"
#include "runtime/operations/image/resizing.h"

namespace nnemu::source {
namespace {

using enum OperationCode;
using MaybeForm = std::optional<TfliteForm>;

Tensor int32_constant(Dimensions shape, Integers values) {
  Tensor tensor = stored_integers(std::move(shape), {});
  tensor.type = ElementType::kInt32;
  tensor.data = Constant::of(std::move(values));
  return tensor;
}

Tensor int32_list(const Integers& values) { return int32_constant({to_size(std::ssize(values))}, values); }

// Reads an operation's inputs by position. A trailing parameter that is left out has the given default.
class NnapiInputs {
 public:
  explicit NnapiInputs(const OperationView& operation) : operation_(operation) {}

  const OperationView& view() const { return operation_; }
  const OperandView& operator[](std::size_t at) const { return operation_.inputs[at]; }
  std::size_t size() const { return operation_.inputs.size(); }
  bool has(std::size_t at) const { return at < size() && !(*this)[at].omitted; }
  bool flag(std::size_t at) const { return has(at) && (*this)[at].flag(); }
  std::int32_t integer(std::size_t at, std::int32_t otherwise = 0) const {
    return has(at) ? (*this)[at].integer() : otherwise;
  }
  Activation activation(std::size_t at) const { return static_cast<Activation>(integer(at)); }
  Tensor scalar(std::size_t at) const { return int32_constant({}, {integer(at)}); }
  bool names_last_axis(std::size_t at) const {
    return axis_in((*this)[0].rank(), integer(at, -1)) + 1 == (*this)[0].rank();
  }
  // NNAPI gives the shape [1] to a result that TFLite would make a scalar.
  bool may_give_scalar() const { return operation_.outputs[0].dimensions == Dimensions{1}; }

 private:
  const OperationView& operation_;
};

// Returns a form whose inputs are the operation's from `first` up to `last`.
TfliteForm form_with(std::string_view name, std::size_t last, tflite::OperatorOptions options = {},
                     std::size_t first = 0) {
  TfliteForm form{.name = name, .options = std::move(options)};
  for (std::size_t at = first; at < last; ++at) form.inputs.emplace_back(static_cast<std::uint32_t>(at));
  return form;
}

// A file has only "same" and "valid" padding, so one of those is used where it gives the same windows.
Window window_from(const ops::Window& nnapi) {
  const Dimensions input{nnapi.input.height, nnapi.input.width};
  const Dimensions output{nnapi.output.height, nnapi.output.width};
  const ops::WindowAxis axes[] = {nnapi.vertical, nnapi.horizontal};
  Window window{Padding::kExplicit};
  Dimensions size;
  for (std::size_t at = 0; at < 2; ++at) {
    const std::int64_t covered = (output[at] - 1) * axes[at].stride + axes[at].extent();
    size.push_back(to_size(axes[at].taps));
    window.strides.push_back(static_cast<std::int32_t>(axes[at].stride));
    window.dilations.push_back(static_cast<std::int32_t>(axes[at].dilation));
    window.pads_before.push_back(static_cast<std::int32_t>(axes[at].padding));
    window.pads_after.push_back(
        static_cast<std::int32_t>(std::max<std::int64_t>(covered - axes[at].padding - input[at], 0)));
  }
  for (const Padding padding : {Padding::kValid, Padding::kSame}) {
    Window implicit{padding, window.strides, window.dilations};
    const std::vector<WindowAxis> slid = slide(implicit, input, size);
    if (output_sizes(slid) == output && each_axis(slid, &WindowAxis::before) == window.pads_before)
      return implicit;
  }
  return window;
}

MaybeForm convolution_form(const NnapiInputs& in) {
  const Result<ops::ConvolutionParameters> decoded = ops::ConvolutionParameters::decode(in.view());
  if (!decoded.ok() || decoded->window.nchw) return std::nullopt;
  const auto activation = static_cast<Activation>(decoded->activation);
  if (in.view().code != kTransposeConv2D) {
    return form_with(in.view().code == kDepthwiseConv2D ? "DEPTHWISE_CONV_2D" : "CONV_2D", 3,
                     {activation, window_from(decoded->window)});
  }
  // The window of a transposed convolution slides over its output.
  ops::Window forward = decoded->window;
  std::swap(forward.input, forward.output);
  const Window window = window_from(forward);
  if (window.padding == Padding::kExplicit) return std::nullopt;
  // TFLite's inputs are the output shape, the filter, the input and the bias. NNAPI's start with the input,
  // the filter and the bias.
  return TfliteForm{"TRANSPOSE_CONV",
                    {int32_list(to_integers(in.view().outputs[0].dimensions)), 1U, 0U, 2U},
                    {activation, window}};
}

MaybeForm pool_form(const NnapiInputs& in) {
  const Result<ops::PoolParameters> decoded = ops::PoolParameters::decode(in.view());
  if (!decoded.ok() || decoded->window.nchw) return std::nullopt;
  const ops::Window& window = decoded->window;
  const Integers size{static_cast<std::int32_t>(window.vertical.taps),
                      static_cast<std::int32_t>(window.horizontal.taps)};
  return form_with(nnemu::name_of(in.view().code), 1,
                   {static_cast<Activation>(decoded->activation), window_from(window), size});
}

MaybeForm resize_form(const NnapiInputs& in) {
  const Result<ops::ResizeParameters> decoded = ops::ResizeParameters::decode(in.view());
  if (!decoded.ok() || decoded->nchw) return std::nullopt;
  return TfliteForm{nnemu::name_of(in.view().code),
                    {0U, int32_list(to_integers({decoded->output.height, decoded->output.width}))},
                    {.align_corners = decoded->align_corners, .half_pixel_centers = decoded->half_pixel}};
}

// Returns a scalar parameter as a tensor with the element type of the output.
Tensor scalar_of_output_type(const NnapiInputs& in, std::size_t at) {
  const OperandType& type = in.view().outputs[0];
  const double stored = nnemu::is_float(type.code) ? double{in[at].real()} : in.integer(at);
  Tensor tensor = tensor_of_type(type.with_dimensions({}));
  tensor.origin = Origin::kStored;
  tensor.data = constant_of(type.with_dimensions({}), {{stored}}).constant;
  tensor.declared_shape = Dimensions{};
  return tensor;
}

// This and the next three functions each handle one family of operations. An index such as `in[1]` or `0U` is
// the position of an input of the NNAPI operation, as NeuralNetworks.h lists them.
MaybeForm layer_form(const NnapiInputs& in, std::string_view name) {
  const auto only_if = [](bool fits, TfliteForm form) {
    return fits ? MaybeForm(std::move(form)) : std::nullopt;
  };
  switch (in.view().code) {
    case kConv2D:
    case kDepthwiseConv2D:
    case kGroupedConv2D:
    case kTransposeConv2D:
      return convolution_form(in);
    case kAveragePool2D:
    case kMaxPool2D:
    case kL2Pool2D:
      return pool_form(in);
    case kResizeBilinear:
    case kResizeNearestNeighbor:
      return resize_form(in);
    case kFullyConnected:
      return form_with(name, 3, {in.activation(3)});
    case kBatchMatmul:
      return form_with(name, 2, {.transpose_a = in.flag(2), .transpose_b = in.flag(3)});
    case kSoftmax:
      return only_if(in.names_last_axis(2), form_with(name, 1, {.beta = in[1].real()}));
    case kLogSoftmax:
      return only_if(in[1].real() == 1 && in.names_last_axis(2), form_with(name, 1));
    case kL2Normalization:
      return only_if(in.names_last_axis(1), form_with(name, 1));
    case kLocalResponseNormalization:
      return only_if(
          in.names_last_axis(5),
          form_with(
              name, 1,
              {.size = in.integer(1), .alpha = in[3].real(), .beta = in[4].real(), .bias = in[2].real()}));
    case kElu:
      return only_if(in[1].real() == 1, form_with(name, 1));
    case kSpaceToDepth:
    case kDepthToSpace:
      return only_if(!in.flag(2), form_with(name, 1, {.size = in.integer(1)}));
    case kSpaceToBatchNd:
      return only_if(!in.flag(3), form_with(name, 3));
    case kBatchToSpaceNd:
      return only_if(!in.flag(2), {name, {0U, 1U, int32_constant({2, 2}, {0, 0, 0, 0})}});
    default:
      return std::nullopt;
  }
}

MaybeForm elementwise_form(const NnapiInputs& in, std::string_view name) {
  switch (in.view().code) {
    case kAdd:
    case kSub:
    case kMul:
      return form_with(name, 2, {in.activation(2)});
    case kDiv:
      return form_with(in[0].code() == kI32 ? "FLOOR_DIV" : name, 2, {in.activation(2)});
    case kRelu1:
      return form_with("RELU_N1_TO_1", 1);
    case kCast:
      // TFLite wraps an integer that does not fit 8 bits, where NNAPI clamps it.
      return in[0].code() == kI32 && in.view().outputs[0].code == kQU ? std::nullopt
                                                                      : MaybeForm(form_with(name, 1));
    case kAbs:
    case kNeg:
    case kExp:
    case kLog:
    case kSin:
    case kSqrt:
    case kRsqrt:
    case kFloor:
    case kRelu:
    case kRelu6:
    case kLogistic:
    case kTanh:
    case kHardSwish:
    case kLogicalNot:
    case kLogicalAnd:
    case kLogicalOr:
    case kMaximum:
    case kMinimum:
    case kPow:
    case kPrelu:
    case kEqual:
    case kNotEqual:
    case kLess:
    case kLessEqual:
    case kGreater:
    case kGreaterEqual:
    case kSelect:
    case kQuantize:
    case kDequantize:
      return form_with(name, in.size());
    default:
      return std::nullopt;
  }
}

MaybeForm reduction_form(const NnapiInputs& in, std::string_view name) {
  switch (in.view().code) {
    case kMean:
    case kReduceSum:
    case kReduceProd:
    case kReduceMax:
    case kReduceMin:
    case kReduceAny:
    case kReduceAll: {
      const bool keeps = in.view().code == kMean ? in.integer(2) > 0 : in.flag(2);
      if (!keeps && in.may_give_scalar()) return std::nullopt;
      return form_with(in.view().code == kReduceSum ? "SUM" : name, 2, {.keep_dimensions = keeps});
    }
    case kArgmax:
    case kArgmin:
      if (in[0].rank() == 1) return std::nullopt;
      return TfliteForm{in.view().code == kArgmax ? "ARG_MAX" : "ARG_MIN", {0U, in.scalar(1)}};
    case kTopkV2:
      return TfliteForm{name, {0U, in.scalar(1)}};
    default:
      return std::nullopt;
  }
}

MaybeForm movement_form(const NnapiInputs& in, std::string_view name) {
  switch (in.view().code) {
    case kRank:
    case kReshape:
    case kTile:
    case kSlice:
    case kPad:
    case kEmbeddingLookup:
    case kHashtableLookup:
      return form_with(name, in.size());
    case kReverse:
      return form_with("REVERSE_V2", 2);
    case kMirrorPad:
      return form_with(name, 2, {.mode = in.integer(2)});
    case kPadV2:
      return TfliteForm{"PADV2", {0U, 1U, scalar_of_output_type(in, 2)}};
    case kFill:
      return TfliteForm{name, {0U, scalar_of_output_type(in, 1)}};
    case kExpandDims:
      return TfliteForm{name, {0U, in.scalar(1)}};
    case kSplit:
      return TfliteForm{name, {in.scalar(1), 0U}};
    case kGather:
      return TfliteForm{name, {0U, 2U}, {.axis = in.integer(1)}};
    case kConcatenation:
      return form_with(name, in.size() - 1, {.axis = in.integer(in.size() - 1)});
    case kPack:
      return form_with(name, in.size(), {.axis = in.integer(0)}, 1);
    case kTranspose: {
      Integers reversed(in[0].rank());
      std::iota(reversed.rbegin(), reversed.rend(), 0);
      return in.has(1) ? form_with(name, 2) : TfliteForm{name, {0U, int32_list(reversed)}};
    }
    case kSqueeze:
      if (in.may_give_scalar()) return std::nullopt;
      return form_with(name, 1, {.list = in.has(1) ? in[1].integers() : Integers{}});
    case kStridedSlice:
      if (in.integer(6) != 0 && in.may_give_scalar()) return std::nullopt;
      return form_with(
          name, 4,
          {.begin_mask = in.integer(4), .end_mask = in.integer(5), .shrink_axis_mask = in.integer(6)});
    default:
      return std::nullopt;
  }
}

}  // namespace

Tensor tensor_of_type(const OperandType& type) {
  Tensor tensor;
  if (type.channels) {
    tensor.quantization = {.scales = type.channels->scales,
                           .axis = static_cast<std::int32_t>(type.channels->dimension)};
  } else if (is_quantized(type.code)) {
    tensor.quantization = {{type.scale}, {type.zero_point}};
  } else if (type.scale != 0) {
    tensor.quantization.scales = {type.scale};  // It is a bias.
  }
  switch (type.code) {
    case OperandCode::kFloat32:
    case OperandCode::kTensorFloat32:
      tensor.type = ElementType::kFloat32;
      break;
    case OperandCode::kFloat16:
    case OperandCode::kTensorFloat16:
      tensor.type = ElementType::kFloat16;
      break;
    case OperandCode::kInt32:
    case OperandCode::kTensorInt32:
      tensor.type = ElementType::kInt32;
      break;
    case OperandCode::kBool:
    case OperandCode::kTensorBool8:
      tensor.type = ElementType::kBool;
      break;
    case OperandCode::kUint32:
      tensor.type = ElementType::kUint32;
      break;
    case kQU:
      tensor.type = ElementType::kUint8;
      break;
    case kQS:
    case kS8:
    case kPerChannel:
      tensor.type = ElementType::kInt8;
      break;
    case kS16:
      tensor.type = ElementType::kInt16;
      break;
    case OperandCode::kTensorQuant16Asymm:
      tensor.type = ElementType::kUint16;
      break;
    default:
      tensor.type = ElementType::kOther;
  }
  return tensor;
}

std::optional<TfliteForm> tflite_form_of(const OperationView& operation) {
  for (const auto family : {layer_form, elementwise_form, reduction_form, movement_form}) {
    if (MaybeForm form = family(NnapiInputs(operation), nnemu::name_of(operation.code))) return form;
  }
  return std::nullopt;
}

}  // namespace nnemu::source
