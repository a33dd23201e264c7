#pragma once

#include <cstdint>
#include <limits>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// The parameters of the operations on boxes, regions and keypoints.
namespace nnemu::ops {

// Quantised coordinates are always in eighths of a pixel.
inline constexpr float kBoxScale = 0.125F;

// What a negative limit on a number of boxes is decoded to.
inline constexpr std::size_t kNoBoxLimit = std::numeric_limits<std::size_t>::max();

// BOX_WITH_NMS_LIMIT.
struct BoxSuppressionParameters {
  // How a box's score falls with its overlap with a better one.
  enum class Decay { kHard = 0, kLinear = 1, kGaussian = 2 };

  float score_threshold = 0;
  std::size_t limit = kNoBoxLimit;  // For each image.
  Decay decay = Decay::kHard;
  float iou_threshold = 0;
  float sigma = 0;
  float keep_threshold = 0;  // For a score that has fallen.

  static Result<BoxSuppressionParameters> decode(const OperationView& operation);
};

// GENERATE_PROPOSALS.
struct ProposalParameters {
  float stride_height = 1;
  float stride_width = 1;
  std::size_t limit_before = kNoBoxLimit;  // Before suppression, for each image.
  std::size_t limit_after = kNoBoxLimit;
  float iou_threshold = 0;
  float min_size = 0;
  bool nchw = false;

  static ProposalParameters decode(const OperationView& operation);
};

// DETECTION_POSTPROCESSING.
struct PostprocessingParameters {
  float scale_y = 1;
  float scale_x = 1;
  float scale_height = 1;
  float scale_width = 1;
  bool regular = false;  // Boxes are suppressed for each class apart, and not once by their best class.
  std::uint32_t max_detections = 0;
  std::uint32_t max_classes = 1;    // For each detection. Always 1 if regular.
  std::uint32_t max_per_class = 0;  // Only if regular.
  float score_threshold = 0;
  float iou_threshold = 0;
  bool background_label = false;  // Labels count the background class.

  static Result<PostprocessingParameters> decode(const OperationView& operation);
};

// ROI_ALIGN and ROI_POOLING.
struct RegionParameters {
  struct Axis {
    std::uint32_t size = 0;  // Of the image.
    std::uint32_t bins = 0;
    float stride = 1;           // A box's coordinates are divided by it.
    std::uint32_t samples = 0;  // In each bin of ROI_ALIGN. 0 is one for each cell that the bin covers.
  };
  Axis height;
  Axis width;
  bool nchw = false;

  static Result<RegionParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
