// Defines the operations that read regions of interest from an image or a heat map.

#include <algorithm>

#include "runtime/operations/detection/detection.h"
#include "runtime/operations/detection/groups.h"
#include "runtime/operations/image/window.h"
#include "runtime/operations/input_checks.h"

namespace nnemu::ops {
namespace {

// The parameters come in pairs. `side` is 0 for the height and 1 for the width.
Result<RegionParameters::Axis> decode_region_axis(const OperationView& operation, std::size_t side,
                                                  std::uint32_t size) {
  const std::size_t bins = 3 + side;
  const std::size_t stride = 5 + side;
  const std::size_t samples = 7 + side;
  NNEMU_TRY(require_input_above_zero(operation, bins));
  NNEMU_TRY(require_input_above_zero(operation, stride));
  RegionParameters::Axis axis{size, operation.inputs[bins].at<std::uint32_t>(0),
                              operation.inputs[stride].real()};
  if (operation.code == OperationCode::kRoiPooling) return axis;

  // No tensor size bounds the sample count, so without this limit one bin could take years to compute.
  const std::int64_t limit = std::max(size, 256U);
  const std::int32_t count = operation.inputs[samples].integer();
  if (count < 0 || count > limit)
    return op_failed("{} is {}; it must be from 0 to {}", input_name(operation, samples), count, limit);
  axis.samples = count;
  return axis;
}

}  // namespace

Result<RegionParameters> RegionParameters::decode(const OperationView& operation) {
  const bool nchw = operation.inputs.back().flag();
  NNEMU_TRY_VALUE(image, ImageShape::of(operation.inputs[0], nchw));
  NNEMU_TRY_VALUE(height, decode_region_axis(operation, 0, image.height));
  NNEMU_TRY_VALUE(width, decode_region_axis(operation, 1, image.width));
  return RegionParameters{height, width, nchw};
}

namespace detection {
namespace {

// Inputs 0 to 2 are the image, the boxes, and the index of each box's image in the batch. There may be no
// boxes.
Status infer_regions(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(require_empty_only(operation, {1, 2}));
  NNEMU_TRY_VALUE(parameters, RegionParameters::decode(operation));
  const std::uint32_t boxes = operation.inputs[1].dimension(0);
  NNEMU_TRY(require_coordinates(operation, 1, {boxes, 4}));
  NNEMU_TRY(require_input_shape(operation, 2, {boxes}));
  const std::uint32_t channels = operation.inputs[0].dimension(parameters.nchw ? 1 : 3);
  outputs[0].dimensions =
      ImageShape{boxes, parameters.height.bins, parameters.width.bins, channels}.dimensions(parameters.nchw);
  if (operation.code == OperationCode::kRoiPooling) copy_quantization(*operation.inputs[0].type, outputs[0]);
  return {};
}

// The work can depend on the boxes, so this estimate assumes that each spans half of the image's height and
// width.
double region_work(const OperationView& operation) {
  const RegionParameters parameters = *RegionParameters::decode(operation);
  const auto reads = [](const RegionParameters::Axis& axis) {
    return axis.samples > 0 ? axis.samples : std::max(0.5 * axis.size / axis.bins, 1.0);
  };
  const double per_read = operation.code == OperationCode::kRoiAlign ? 8 : 1;
  return per_read * reads(parameters.height) * reads(parameters.width) *
         static_cast<double>(operation.outputs[0].elements());
}

Status infer_keypoints(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(heatmap, ImageShape::of(operation.inputs[0], operation.inputs[2].flag()));
  const auto [boxes, height, width, keypoints] = heatmap;
  if (height != width || height < 2)
    return op_failed("heatmap is {} x {}; it must be square, and at least 2 x 2", height, width);
  NNEMU_TRY(require_coordinates(operation, 1, {boxes, 4}));
  outputs[0].dimensions = {boxes, keypoints};
  set_coordinates(outputs[1], {boxes, keypoints, 2});
  return {};
}

Signature pooling_signature(CoordinateSlot coordinates) {
  return {.inputs = {tensor("input"), coordinates("boxes"), tensor("batch_indices", kI32),
                     integer("output_height"), integer("output_width"), real("stride_height"),
                     real("stride_width"), boolean("nchw")},
          .outputs = {tensor("output")}};
}

Signature align_signature(CoordinateSlot coordinates) {
  Signature signature = pooling_signature(coordinates);
  signature.inputs.insert(signature.inputs.end() - 1, {integer("samples_height"), integer("samples_width")});
  return signature;
}

Signature keypoints_signature(CoordinateSlot coordinates) {
  return {.inputs = {tensor("heatmap"), coordinates("boxes"), boolean("nchw")},
          .outputs = {tensor("scores"), coordinates("keypoints")}};
}

}  // namespace

void add_regions(Definitions& all) {
  all.push_back({.code = OperationCode::kRoiAlign,
                 .name = "ROI_ALIGN",
                 .signatures = float_and_quantized(align_signature),
                 .infer = infer_regions,
                 .work = region_work,
                 .accepts_empty = true});
  all.push_back({.code = OperationCode::kRoiPooling,
                 .name = "ROI_POOLING",
                 .signatures = float_and_quantized(pooling_signature),
                 .infer = infer_regions,
                 .work = region_work});
  all.push_back({.code = OperationCode::kHeatmapMaxKeypoint,
                 .name = "HEATMAP_MAX_KEYPOINT",
                 .signatures = float_and_quantized(keypoints_signature),
                 .infer = infer_keypoints,
                 .work = [](const OperationView& operation) {
                   return static_cast<double>(operation.inputs[0].elements());
                 }});
}

}  // namespace detection
}  // namespace nnemu::ops
