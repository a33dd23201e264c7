#include "emulator/models/operators/detection.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/search.h"

namespace nnemu::source {

void DetectionPostProcess::infer(Inference& node) const {
  const std::uint32_t batch = node.shape_of_rank(1, 3)[0];
  const std::uint32_t count = to_size(std::int64_t{to_size(max_detections)} * max_classes_per_detection);
  node.set_shape({batch, count, 4}, 0, ElementType::kFloat32);
  node.set_shape({batch, count}, 1, ElementType::kFloat32);
  node.set_shape({batch, count}, 2, ElementType::kFloat32);
  node.set_shape({batch}, 3, ElementType::kFloat32);
  node.set_work(WorkClass::kOther, 0, static_cast<double>(node.elements(0) + node.elements(1)));
}

void DetectionPostProcess::lower(const Lowering& node, Emitter& emitter) const {
  Value scores = real(emitter, node.input(1));
  // NNAPI always skips class 0 as the background.
  if (std::cmp_equal(scores.dimension(2), classes)) scores = pad(emitter, scores, {0, 0, 0, 0, 1, 0});
  if (std::int64_t{scores.dimension(2)} != std::int64_t{classes} + 1) {
    invalid("it has {} classes, but scores of shape {}", classes, to_string(scores.shape()));
  }
  if (!use_regular_nms && max_classes_per_detection > classes)
    unsupported("it reports more classes for each box than there are");
  const Value deltas = real(emitter, node.input(0));
  // TFLite keeps a score or an overlap that equals its threshold, and NNAPI does not.
  constexpr float kLargest = std::numeric_limits<float>::max();
  const float min_score = std::max(0.0F, std::nextafter(score_threshold, -kLargest));
  const float max_overlap = std::nextafter(iou_threshold, kLargest);
  const Values found =
      emitter.emit_many(OperationCode::kDetectionPostprocessing,
                        {scores, deltas, real(emitter, node.input(2)), y_scale, x_scale, height_scale,
                         width_scale, use_regular_nms, max_detections, max_classes_per_detection,
                         detections_per_class, min_score, max_overlap, /*background_label=*/false},
                        {{kF32}, {kF32}, {kI32}, {kI32}});

  // NNAPI gives the scores, boxes, classes and count, in that order. TFLite has the boxes and classes first,
  // and its outputs may have room for more entries.
  const auto unused =
      static_cast<std::int32_t>(to_size(std::int64_t{node.output_shape()[1]} - found[0].dimension(1)));
  node.set(pad(emitter, found[1], {0, 0, 0, unused, 0, 0}), 0);
  node.set(pad(emitter, cast(emitter, found[2], {kF32}), {0, 0, 0, unused}), 1);
  node.set(pad(emitter, found[0], {0, 0, 0, unused}), 2);
  // NNAPI counts entries where TFLite counts boxes.
  const Value count = cast(emitter, found[3], {kF32});
  const bool counts_boxes = use_regular_nms || max_classes_per_detection == 1;
  node.set(counts_boxes ? count : binary(emitter, OperationCode::kDiv, count, max_classes_per_detection), 3);
}

void NonMaxSuppression::infer(Inference& node) const {
  const std::uint32_t boxes = node.shape_of_rank(1, 1)[0];
  if (node.shape(0) != Dimensions{boxes, 4})
    invalid("boxes of shape {} do not suit {} scores", to_string(node.shape(0)), boxes);
  node.set_work(WorkClass::kOther, 0, static_cast<double>(node.elements(0)));
  const Dimensions capacity{to_size(node.integer(2))};
  node.set_shape(capacity, 0, ElementType::kInt32);
  if (is_soft) node.set_shape(capacity, 1, ElementType::kFloat32);
  node.set_shape({}, is_soft ? 2 : 1, ElementType::kInt32);
}

// The outputs always have the maximum size, and are padded with zeros after the selected boxes.
void NonMaxSuppression::lower(const Lowering& node, Emitter& emitter) const {
  std::vector<double> selected;
  std::vector<double> scores;
  if (const std::uint32_t boxes = node.dimension(0, 0); boxes > 0) {
    Emitter::Arguments arguments{node.input(0).as({1, boxes, 4}),
                                 node.input(1).as({1, 1, boxes}),
                                 node.input(2),
                                 node.input(3),
                                 node.input(4),
                                 /*centered=*/false};
    if (is_soft) arguments.emplace_back(node.input(5));
    const Values found = emitter.evaluate(ops::internal::kNonMaxSuppression, arguments, {{kI32}, {kF32}});
    // Each row holds the indices of a batch, a class and a box.
    const std::vector<double> rows = found[0].numbers();
    for (std::size_t at = 2; at < rows.size(); at += 3) selected.push_back(rows[at]);
    scores = found[1].numbers();
  }
  node.set(constant_of({kI32}, {{static_cast<double>(selected.size())}}), is_soft ? 2 : 1);
  const Dimensions& shape = node.output_shape();
  emitter.budget().allocate(2 * sizeof(double) * shape[0]);
  selected.resize(shape[0]);
  scores.resize(shape[0]);
  node.set(constant_of({kI32, shape}, selected), 0);
  if (is_soft) node.set(constant_of({kF32, shape}, scores), 1);
}

}  // namespace nnemu::source
