#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"

// Operators that select boxes.
namespace nnemu::source {

// TFLite_Detection_PostProcess. Arguments: the box deltas, the scores, the anchors. It gives the boxes, their
// classes, their scores and their count.
struct DetectionPostProcess {
  float y_scale = 1;
  float x_scale = 1;
  float height_scale = 1;
  float width_scale = 1;
  // If true, boxes are suppressed separately for each class. If false, they are suppressed once, by the best
  // score of each box.
  bool use_regular_nms = false;
  std::int32_t max_detections = 0;
  std::int32_t max_classes_per_detection = 1;
  std::int32_t detections_per_class = 100;
  std::int32_t classes = 0;  // The number of classes, without the background.
  float score_threshold = 0;
  float iou_threshold = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// NON_MAX_SUPPRESSION_V4 and _V5. Arguments: the boxes, the scores, the maximum number to select, the overlap
// threshold, the score threshold, and for the soft form its sigma.
struct NonMaxSuppression {
  // True for _V5, which is Soft-NMS. It gives the indices, their scores and the count, where _V4 gives only
  // the indices and the count.
  bool is_soft = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
