#include "runtime/operations/normalization/normalization.h"

#include <algorithm>

#include "runtime/operations/families.h"
#include "runtime/operations/image/window.h"

namespace nnemu::ops {

Result<AxisSplit> AxisSplit::decode(const OperationView& operation, std::size_t index) {
  const Dimensions& shape = operation.inputs[0].dimensions();
  const std::int32_t given = index < operation.inputs.size() ? operation.inputs[index].integer() : -1;
  NNEMU_TRY_VALUE(axis, resolve_axis(given, shape.size()));
  AxisSplit split{.size = shape[axis]};
  for (std::size_t before = 0; before < axis; ++before) split.outer *= shape[before];
  for (std::size_t after = axis + 1; after < shape.size(); ++after) split.inner *= shape[after];
  return split;
}

Result<SoftmaxParameters> SoftmaxParameters::decode(const OperationView& operation) {
  NNEMU_TRY_VALUE(axis, AxisSplit::decode(operation, 2));
  const float beta = operation.inputs[1].real();
  if (operation.code == OperationCode::kSoftmax && !(beta > 0))
    return op_failed("beta is {}; it must be above 0", beta);
  return SoftmaxParameters{axis, beta};
}

double SoftmaxParameters::fixed_point_multiplier(float input_scale) const {
  return std::min(static_cast<double>(beta * input_scale) * 0x1p26, 0x1p31 - 1);
}

Result<L2NormalizationParameters> L2NormalizationParameters::decode(const OperationView& operation) {
  NNEMU_TRY_VALUE(axis, AxisSplit::decode(operation, 1));
  return L2NormalizationParameters{axis};
}

Result<LocalResponseParameters> LocalResponseParameters::decode(const OperationView& operation) {
  NNEMU_TRY_VALUE(axis, AxisSplit::decode(operation, 5));
  const auto inputs = operation.inputs;
  const std::int32_t radius = inputs[1].integer();
  if (radius < 0) return op_failed("radius is {}; it must not be negative", radius);
  return LocalResponseParameters{axis, static_cast<std::size_t>(radius), inputs[2].real(), inputs[3].real(),
                                 inputs[4].real()};
}

Result<InstanceNormalizationParameters> InstanceNormalizationParameters::decode(
    const OperationView& operation) {
  const auto inputs = operation.inputs;
  const bool nchw = inputs[4].flag();
  NNEMU_TRY_VALUE(image, ImageShape::of(inputs[0], nchw));
  AxisSplit axis{.outer = image.batches, .size = std::size_t{image.height} * image.width};
  // Each channel is normalised separately. The channel axis precedes the pixels in NCHW, and follows them in
  // NHWC.
  (nchw ? axis.outer : axis.inner) *= image.channels;
  return InstanceNormalizationParameters{axis, inputs[1].real(), inputs[2].real(), inputs[3].real()};
}

namespace {

template <class Parameters>
Status infer_normalization(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(Parameters::decode(operation));
  return same_shape(operation, outputs);
}

// Unlike other operations with a fixed output range, SOFTMAX requires the model to declare that range.
Status infer_softmax(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(softmax, SoftmaxParameters::decode(operation));
  const OperandType& input = *operation.inputs[0].type;
  if (is_quantized(input.code)) {
    // `outputs[0]` already has the fixed quantisation that the definition's `result_range` implies.
    const OperandType& declared = operation.outputs[0];
    if (!declared.same_elements(outputs[0])) {
      return op_failed("output has scale {} and zero point {}; it must have 1/256 and {}", declared.scale,
                       declared.zero_point, outputs[0].zero_point);
    }
    if (softmax.fixed_point_multiplier(input.scale) <= 1)
      return op_failed("beta times the input's scale is {}; it must be above 2^-26",
                       softmax.beta * input.scale);
  }
  return same_shape(operation, outputs);
}

// Before feature level 3, the input had to have rank 2 or 4. An unknown rank, which is 0, also counts as
// level 1.
FeatureLevel softmax_level(const OperationView& operation) {
  return operation.inputs[0].rank() % 2 == 0 ? FeatureLevel::k1 : FeatureLevel::k3;
}

FeatureLevel image_normalization_level(const OperationView& operation) {
  return operation.inputs[0].rank() == 4 ? FeatureLevel::k1 : FeatureLevel::k3;
}

template <int kPerElement>
double normalization_work(const OperationView& operation) {
  return kPerElement * static_cast<double>(operation.outputs[0].elements());
}

double local_response_work(const OperationView& operation) {
  const LocalResponseParameters parameters = *LocalResponseParameters::decode(operation);
  const auto window = static_cast<double>(std::min(2 * parameters.radius + 1, parameters.axis.size));
  return (2 * window + 4) * static_cast<double>(operation.outputs[0].elements());
}

}  // namespace

void add_normalizations(Definitions& all) {
  const Slot input = tensor("input").max_rank(4);
  const Slot axis = integer("axis").trailing(3).defaults_to(-1);
  all.push_back({.code = OperationCode::kSoftmax,
                 .name = "SOFTMAX",
                 .signatures = {{.types = {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}},
                                 .inputs = {input, real("beta"), axis},
                                 .outputs = {tensor("output")}}},
                 .level = softmax_level,
                 .infer = infer_softmax,
                 .work = normalization_work<5>,
                 .accepts_empty = true,
                 .result_range = ResultRange::kZeroToOne});
  all.push_back({.code = OperationCode::kLogSoftmax,
                 .name = "LOG_SOFTMAX",
                 .signatures = {{.types = {{kF32, 3}, {kF16, 3}},
                                 .inputs = {tensor("input"), real("beta"), integer("axis")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_normalization<SoftmaxParameters>,
                 .work = normalization_work<5>});
  all.push_back({.code = OperationCode::kL2Normalization,
                 .name = "L2_NORMALIZATION",
                 .signatures = {{.types = {{kF32, 1}, {kF16, 3}, {kQU, 3}, {kQS, 4}},
                                 .inputs = {input, axis},
                                 .outputs = {tensor("output")}}},
                 .level = image_normalization_level,
                 .infer = infer_normalization<L2NormalizationParameters>,
                 .work = normalization_work<3>,
                 .result_range = ResultRange::kMinusOneToOne});
  all.push_back(
      {.code = OperationCode::kLocalResponseNormalization,
       .name = "LOCAL_RESPONSE_NORMALIZATION",
       .signatures = {{.types = {{kF32, 1}, {kF16, 3}},
                       .inputs = {input, integer("radius"), real("bias"), real("alpha"), real("beta"), axis},
                       .outputs = {tensor("output")}}},
       .level = image_normalization_level,
       .infer = infer_normalization<LocalResponseParameters>,
       .work = local_response_work});
  all.push_back({.code = OperationCode::kInstanceNormalization,
                 .name = "INSTANCE_NORMALIZATION",
                 .signatures = {{.types = {{kF32, 3}, {kF16, 3}},
                                 .inputs = {tensor("input"), real("gamma"), real("beta"), real("epsilon"),
                                            boolean("nchw")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_normalization<InstanceNormalizationParameters>,
                 .work = normalization_work<6>});
}

}  // namespace nnemu::ops
