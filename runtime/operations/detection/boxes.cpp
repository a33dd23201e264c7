// Defines the operations that decode bounding boxes and apply non-maximum suppression.

#include <algorithm>

#include "runtime/operations/detection/detection.h"
#include "runtime/operations/detection/groups.h"
#include "runtime/operations/image/window.h"
#include "runtime/operations/input_checks.h"

namespace nnemu::ops {
namespace {

std::size_t box_limit(std::int32_t limit) {
  return limit < 0 ? kNoBoxLimit : static_cast<std::size_t>(limit);
}

}  // namespace

// The input numbers follow box_suppression_signature(), below.
Result<BoxSuppressionParameters> BoxSuppressionParameters::decode(const OperationView& operation) {
  const auto& inputs = operation.inputs;
  const std::int32_t kernel = inputs[5].integer();
  if (kernel < 0 || kernel > 2)
    return op_failed("kernel is {}; it must be 0 (hard), 1 (linear) or 2 (Gaussian)", kernel);
  return BoxSuppressionParameters{.score_threshold = inputs[3].real(),
                                  .limit = box_limit(inputs[4].integer()),
                                  .decay = static_cast<Decay>(kernel),
                                  .iou_threshold = inputs[6].real(),
                                  .sigma = inputs[7].real(),
                                  .keep_threshold = inputs[8].real()};
}

// The input numbers follow proposals_signature(), below. Both limits are off if negative, and the first is
// also off if it is 0.
ProposalParameters ProposalParameters::decode(const OperationView& operation) {
  const auto& inputs = operation.inputs;
  return {.stride_height = inputs[4].real(),
          .stride_width = inputs[5].real(),
          .limit_before = inputs[6].integer() == 0 ? kNoBoxLimit : box_limit(inputs[6].integer()),
          .limit_after = box_limit(inputs[7].integer()),
          .iou_threshold = inputs[8].real(),
          .min_size = inputs[9].real(),
          .nchw = inputs[10].flag()};
}

// The input numbers follow postprocessing_signature(), below.
Result<PostprocessingParameters> PostprocessingParameters::decode(const OperationView& operation) {
  const auto& inputs = operation.inputs;
  const bool regular = inputs[7].flag();
  for (const std::size_t index : {3, 4, 5, 6}) NNEMU_TRY(require_input_above_zero(operation, index));
  NNEMU_TRY(require_input_above_zero(operation, 8));
  // Regular suppression uses the limit of detections for each class, and the fast kind uses the limit of
  // classes for each detection.
  NNEMU_TRY(require_input_above_zero(operation, regular ? 10 : 9));
  for (const std::size_t index : {11, 12}) NNEMU_TRY(require_input_not_negative(operation, index));
  return PostprocessingParameters{.scale_y = inputs[3].real(),
                                  .scale_x = inputs[4].real(),
                                  .scale_height = inputs[5].real(),
                                  .scale_width = inputs[6].real(),
                                  .regular = regular,
                                  .max_detections = inputs[8].at<std::uint32_t>(0),
                                  .max_classes = regular ? 1 : inputs[9].at<std::uint32_t>(0),
                                  .max_per_class = inputs[10].at<std::uint32_t>(0),
                                  .score_threshold = inputs[11].real(),
                                  .iou_threshold = inputs[12].real(),
                                  .background_label = inputs[13].flag()};
}

namespace detection {
namespace {

// These are rough estimates, because the real number of comparisons between boxes depends on the data.
constexpr double kWorkToDecodeBox = 40;
constexpr double kWorkToRankScore = 20;

// Returns the number of classes in the scores of input 0, including the background, which is class 0.
Result<std::uint32_t> count_classes(const OperationView& operation, std::size_t rank) {
  NNEMU_TRY(require_input_rank(operation, 0, rank));
  const std::uint32_t classes = operation.inputs[0].dimensions().back();
  if (classes < 2) return op_failed("scores has {} classes; it needs the background and one more", classes);
  return classes;
}

// The inputs are the boxes, the deltas, the batch indices and the image sizes.
Status infer_box_transform(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(require_empty_only(operation, {0, 1, 2}));
  NNEMU_TRY(require_input_rank(operation, 1, 2));
  const Dimensions& deltas = operation.inputs[1].dimensions();
  if (deltas[1] == 0 || deltas[1] % 4 != 0)
    return op_failed("deltas has {} columns; it must have 4 for each class", deltas[1]);
  NNEMU_TRY(require_coordinates(operation, 0, {deltas[0], 4}));
  NNEMU_TRY(require_input_shape(operation, 2, {deltas[0]}));
  NNEMU_TRY(require_coordinates(operation, 3, {operation.inputs[3].dimension(0), 2}));
  set_coordinates(outputs[0], deltas);
  return {};
}

Status infer_box_suppression(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(BoxSuppressionParameters::decode(operation));
  NNEMU_TRY_VALUE(classes, count_classes(operation, 2));
  NNEMU_TRY_VALUE(columns, multiply_dimensions(classes, 4));
  const std::uint32_t rows = operation.inputs[0].dimension(0);
  NNEMU_TRY(require_coordinates(operation, 1, {rows, columns}));
  NNEMU_TRY(require_input_shape(operation, 2, {rows}));

  const std::uint32_t max_boxes = rows * (classes - 1);
  for (OperandType& output : outputs) output.dimensions = {max_boxes};
  copy_quantization(*operation.inputs[0].type, outputs[0]);
  set_coordinates(outputs[1], {max_boxes, 4});
  return {};
}

Status infer_proposals(const OperationView& operation, std::span<OperandType> outputs) {
  const auto parameters = ProposalParameters::decode(operation);
  const OperandView& scores = operation.inputs[0];
  NNEMU_TRY_VALUE(image, ImageShape::of(scores, parameters.nchw));
  const auto [images, height, width, anchors] = image;
  NNEMU_TRY_VALUE(deltas, multiply_dimensions(anchors, 4));
  image.channels = deltas;
  NNEMU_TRY(require_input_shape(operation, 1, image.dimensions(parameters.nchw)));
  // Android enforces the fixed scale only for unsigned scores.
  const auto require = scores.code() == kQS ? require_input_shape : require_coordinates;
  NNEMU_TRY(require(operation, 2, {anchors, 4}));
  NNEMU_TRY(require(operation, 3, {images, 2}));

  const auto max_boxes = static_cast<std::uint32_t>(
      images * std::min({scores.elements() / images, parameters.limit_before, parameters.limit_after}));
  for (OperandType& output : outputs) output.dimensions = {max_boxes};
  copy_quantization(*scores.type, outputs[0]);
  set_coordinates(outputs[1], {max_boxes, 4});
  return {};
}

Status infer_postprocessing(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, PostprocessingParameters::decode(operation));
  NNEMU_TRY(count_classes(operation, 3));
  const std::uint32_t images = operation.inputs[0].dimension(0);
  const std::uint32_t anchors = operation.inputs[0].dimension(1);
  // The deltas need at least 4 columns, and may have more.
  const std::uint32_t columns = std::max(operation.inputs[1].dimensions().back(), 4U);
  NNEMU_TRY(require_input_shape(operation, 1, {images, anchors, columns}));
  NNEMU_TRY(require_input_shape(operation, 2, {anchors, 4}));

  NNEMU_TRY_VALUE(entries, multiply_dimensions(parameters.max_detections, parameters.max_classes));
  outputs[0].dimensions = outputs[2].dimensions = {images, entries};
  outputs[1].dimensions = {images, entries, 4};
  outputs[3].dimensions = {images};
  return {};
}

double decoding_work(const OperationView& operation) {
  return kWorkToDecodeBox * static_cast<double>(operation.inputs[1].elements()) / 4;
}

double ranking_work(const OperationView& operation) {
  return kWorkToRankScore * static_cast<double>(operation.inputs[0].elements());
}

double decoding_and_ranking_work(const OperationView& operation) {
  return decoding_work(operation) + ranking_work(operation);
}

Signature box_transform_signature(std::vector<MainType> types, Slot deltas) {
  return {.types = std::move(types),
          .inputs = {tensor("boxes"), deltas, tensor("batch_indices", kI32), tensor("image_sizes")},
          .outputs = {tensor("output")}};
}

Signature box_suppression_signature(CoordinateSlot coordinates) {
  return {.inputs = {tensor("scores"), coordinates("boxes"), tensor("batch_indices", kI32),
                     real("score_threshold"), integer("max_detections"), integer("kernel"),
                     real("iou_threshold"), real("sigma"), real("nms_score_threshold")},
          .outputs = {tensor("output_scores"), coordinates("output_boxes"), tensor("output_classes", kI32),
                      tensor("output_batch_indices", kI32)}};
}

Signature proposals_signature(CoordinateSlot coordinates) {
  // A slot for coordinates has the main type only in the float signature.
  const bool quantized = coordinates("").kind != Slot::Kind::kMain;
  return {.inputs = {tensor("scores"), tensor("deltas"),
                     quantized ? tensor("anchors", kS16) : tensor("anchors"), coordinates("image_sizes"),
                     real("stride_height"), real("stride_width"), integer("pre_nms_limit"),
                     integer("post_nms_limit"), real("iou_threshold"), real("min_size"), boolean("nchw")},
          .outputs = {tensor("output_scores"), coordinates("output_boxes"),
                      tensor("output_batch_indices", kI32)}};
}

Signature postprocessing_signature() {
  return {
      .types = {{kF32, 3}, {kF16, 3}},
      .inputs = {tensor("scores"), tensor("deltas"), tensor("anchors"), real("scale_y"), real("scale_x"),
                 real("scale_height"), real("scale_width"), boolean("regular_nms"), integer("max_detections"),
                 integer("max_classes_per_detection"), integer("max_detections_per_class"),
                 real("score_threshold"), real("iou_threshold"), boolean("background_label")},
      .outputs = {tensor("output_scores"), tensor("output_boxes"), tensor("output_classes", kI32),
                  tensor("output_counts", kI32)}};
}

}  // namespace

void add_boxes(Definitions& all) {
  all.push_back({.code = OperationCode::kAxisAlignedBboxTransform,
                 .name = "AXIS_ALIGNED_BBOX_TRANSFORM",
                 .signatures = {box_transform_signature({{kF32, 3}, {kF16, 3}}, tensor("deltas")),
                                box_transform_signature({{kU16, 3}}, one_of("deltas", {kQU, kQS}))},
                 .infer = infer_box_transform,
                 .work = decoding_work,
                 .accepts_empty = true});
  all.push_back({.code = OperationCode::kBoxWithNmsLimit,
                 .name = "BOX_WITH_NMS_LIMIT",
                 .signatures = float_and_quantized(box_suppression_signature),
                 .infer = infer_box_suppression,
                 .work = ranking_work,
                 .accepts_empty = true,
                 .shapes_depend_on_data = true});
  all.push_back({.code = OperationCode::kGenerateProposals,
                 .name = "GENERATE_PROPOSALS",
                 .signatures = float_and_quantized(proposals_signature),
                 .infer = infer_proposals,
                 .work = decoding_and_ranking_work,
                 .shapes_depend_on_data = true});
  all.push_back({.code = OperationCode::kDetectionPostprocessing,
                 .name = "DETECTION_POSTPROCESSING",
                 .signatures = {postprocessing_signature()},
                 .infer = infer_postprocessing,
                 .work = decoding_and_ranking_work});
}

}  // namespace detection
}  // namespace nnemu::ops
