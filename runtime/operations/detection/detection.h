#pragma once

#include <cstdint>
#include <limits>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// The parameters of the operations on boxes, regions and keypoints.
namespace nnemu::ops {

// Quantised coordinates are always in eighths of a pixel.
inline constexpr float kBoxScale = 0.125F;

// Means that the number of boxes is unlimited. A negative limit is decoded to this value.
inline constexpr std::size_t kNoBoxLimit = std::numeric_limits<std::size_t>::max();

// The parameters of BOX_WITH_NMS_LIMIT.
struct BoxSuppressionParameters {
  // Selects how overlap with a higher-scoring box lowers a box's score (hard NMS or Soft-NMS).
  enum class Decay { kHard = 0, kLinear = 1, kGaussian = 2 };

  float score_threshold = 0;
  std::size_t limit = kNoBoxLimit;  // It applies to each image separately.
  Decay decay = Decay::kHard;
  float iou_threshold = 0;
  // Decay::kGaussian multiplies a score by exp(-iou^2 / sigma).
  float sigma = 0;
  float keep_threshold = 0;  // A box is dropped if its score decays below this.

  static Result<BoxSuppressionParameters> decode(const OperationView& operation);
};

// The parameters of GENERATE_PROPOSALS.
struct ProposalParameters {
  // These are the ratios of the image's height and width to those of the feature map.
  float stride_height = 1;
  float stride_width = 1;
  std::size_t limit_before = kNoBoxLimit;  // It applies to each image, before suppression.
  std::size_t limit_after = kNoBoxLimit;
  float iou_threshold = 0;
  float min_size = 0;
  bool nchw = false;

  static ProposalParameters decode(const OperationView& operation);
};

// The parameters of DETECTION_POSTPROCESSING.
struct PostprocessingParameters {
  // The four components of each box's encoded offset from its anchor are divided by these.
  float scale_y = 1;
  float scale_x = 1;
  float scale_height = 1;
  float scale_width = 1;
  // If this is set, NMS runs for each class separately. Otherwise it runs once, on each box's best class.
  bool regular = false;
  std::uint32_t max_detections = 0;
  // It limits the classes of each detection. It is always 1 if `regular` is set.
  std::uint32_t max_classes = 1;
  // It is used only if `regular` is set.
  std::uint32_t max_per_class = 0;
  float score_threshold = 0;
  float iou_threshold = 0;
  bool background_label = false;  // If this is set, label numbers count the background class.

  static Result<PostprocessingParameters> decode(const OperationView& operation);
};

// The parameters of ROI_ALIGN and ROI_POOLING.
struct RegionParameters {
  struct Axis {
    std::uint32_t size = 0;  // The size of the image along this axis.
    // The size of the output along this axis. Each box is divided into this many bins.
    std::uint32_t bins = 0;
    float stride = 1;  // A box's coordinates are divided by it.
    // The number of ROI_ALIGN samples in each bin. 0 means one for each cell that the bin covers.
    std::uint32_t samples = 0;
  };
  Axis height;
  Axis width;
  bool nchw = false;

  static Result<RegionParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
