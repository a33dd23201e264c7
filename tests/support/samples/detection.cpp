#include <cmath>

#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

// The functions that create the tensors of the float or the quantised form. They all take real values.
struct DetectionForm {
  std::string suffix;
  cpu::Tensor (*values)(Dimensions, const Numbers&);
  cpu::Tensor (*boxes)(Dimensions, const Numbers&);
  cpu::Tensor (*anchors)(Dimensions, const Numbers&);
};

template <OperandCode kCode, std::int32_t kZeroPoint = 0>
cpu::Tensor in_eighths(Dimensions shape, const Numbers& reals) {
  Numbers stored = reals;
  for (double& number : stored) number = number * 8 + kZeroPoint;
  return tensor_of({kCode, std::move(shape), 0.125F, kZeroPoint}, stored);
}

Samples box_samples(const DetectionForm& form) {
  using enum OperationCode;
  const auto& [suffix, values, boxes, anchors] = form;
  // The first two boxes have an IoU of 1/2, and the third overlaps neither. Each is repeated for the
  // background class.
  const cpu::Tensor three =
      boxes({3, 8}, {0, 0, 4, 4, 0, 0, 4, 4, 0, 0, 4, 2, 0, 0, 4, 2, 8, 8, 9, 9, 8, 8, 9, 9});
  const cpu::Tensor scores = values({3, 2}, {9, 3, 9, 4, 9, 1});
  return {
      {"box_transform" + suffix,
       kAxisAlignedBboxTransform,
       {boxes({2, 4}, {2, 2, 6, 4, 0, 0, 4, 4}), values({2, 4}, {0.5, -0.5, 0, 0, 1, -0.25, 0, 0}),
        i32({2}, {0, 1}), boxes({2, 2}, {20, 20, 20, 7})},
       {boxes({2, 4}, {4, 1, 8, 3, 4, 0, 7, 3})}},
      {"hard_suppression" + suffix,
       kBoxWithNmsLimit,
       {scores, three, i32({3}, {0, 0, 0}), 0.5, -1, 0, 0.5, 1.0, 0.5},
       {values({2}, {4, 1}), boxes({2, 4}, {0, 0, 4, 2, 8, 8, 9, 9}), i32({2}, {1, 1}), i32({2}, {0, 0})}},
      {"linear_suppression" + suffix,
       kBoxWithNmsLimit,
       {scores, three, i32({3}, {0, 0, 0}), 0.5, 2, 1, 0.25, 1.0, 0.5},
       {values({2}, {4, 1.5}), boxes({2, 4}, {0, 0, 4, 2, 0, 0, 4, 4}), i32({2}, {1, 1}), i32({2}, {0, 0})}},
      {"suppression_within_each_image" + suffix,
       kBoxWithNmsLimit,
       {scores, three, i32({3}, {2, 5, 5}), 1.0, -1, 0, 0.5, 1.0, 0.5},
       {values({2}, {3, 4}), boxes({2, 4}, {0, 0, 4, 4, 0, 0, 4, 2}), i32({2}, {1, 1}), i32({2}, {2, 5})}},
      // The anchors are 4 wide and 1 apart, so neighbours have an IoU of 3/5 and the outer two have 1/3.
      {"proposals" + suffix,
       kGenerateProposals,
       {values({1, 1, 3, 1}, {2, 1, 3}), values({1, 1, 3, 4}, Numbers(12, 0)), anchors({1, 4}, {0, 0, 4, 4}),
        boxes({1, 2}, {10, 10}), 8.0, 1.0, 0, -1, 0.5, 1.0, false},
       {values({2}, {3, 2}), boxes({2, 4}, {2, 0, 6, 4, 0, 0, 4, 4}), i32({2}, {0, 0})}},
      {"proposals_nchw" + suffix,
       kGenerateProposals,
       {values({1, 1, 2, 1}, {1, 2}), values({1, 4, 2, 1}, {0, 0.5, 0, 0, 0, 0, 0, 0}),
        anchors({1, 4}, {0, 0, 4, 4}), boxes({1, 2}, {11, 10}), 8.0, 1.0, 1, 5, 0.5, 1.0, true},
       {values({1}, {2}), boxes({1, 4}, {2, 8, 6, 11}), i32({1}, {0})}},
  };
}

Samples region_samples(const DetectionForm& form) {
  using enum OperationCode;
  const auto& [suffix, values, boxes, anchors] = form;
  // The value is 3y + x, so a bin's mean is the value at its centre.
  const Numbers ramp = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  const cpu::Tensor first = i32({1}, {0});
  return {
      {"roi_align" + suffix,
       kRoiAlign,
       {values({1, 3, 3, 1}, ramp), boxes({1, 4}, {0, 0, 4, 8}), first, 1, 2, 4.0, 2.0, 0, 2, false},
       {values({1, 1, 2, 1}, {3.5, 4.5})}},
      {"roi_align_at_the_edge_nchw" + suffix,
       kRoiAlign,
       {values({1, 1, 3, 3}, ramp), boxes({1, 4}, {3, 0, 3, 2}), first, 2, 1, 1.0, 1.0, 1, 1, true},
       {values({1, 1, 2, 1}, {3.5, 6.5})}},
      {"roi_pooling" + suffix,
       kRoiPooling,
       {values({1, 3, 3, 1}, ramp), boxes({1, 4}, {0, 0, 2, 1}), first, 2, 2, 1.0, 1.0, false},
       {values({1, 2, 2, 1}, {1, 2, 4, 5})}},
      {"roi_pooling_of_an_empty_bin_nchw" + suffix,
       kRoiPooling,
       {values({1, 2, 1, 1}, {-1, -2}), boxes({1, 4}, {0, 0, 1, 0}), first, 1, 2, 1.0, 1.0, true},
       {values({1, 2, 1, 2}, {-1, 0, -2, 0})}},
      // Along x the parabola through 0, 6, 4 peaks a quarter of a cell to the right, at 6.25.
      {"keypoint" + suffix,
       kHeatmapMaxKeypoint,
       {values({1, 3, 3, 1}, {0, 2, 0, 0, 6, 4, 0, 2, 0}), boxes({1, 4}, {10, 20, 22, 26}), false},
       {values({1, 1}, {6.25}), boxes({1, 1, 2}, {17, 23})}},
      {"keypoints_in_corners_nchw" + suffix,
       kHeatmapMaxKeypoint,
       {values({1, 2, 2, 2}, {0, 5, 0, 0, 1, 1, 1, 1}), boxes({1, 4}, {0, 0, 4, 8}), true},
       {values({1, 2}, {5, 1}), boxes({1, 2, 2}, {3, 2, 1, 2})}},
  };
}

Samples postprocessing_samples() {
  // Anchor 1 is moved onto anchor 0, and anchor 2 doubles in width.
  const auto inputs = [](bool regular, bool background_label) -> std::vector<Argument> {
    return {f32({1, 3, 3}, {1, 0.875, 0.125, 1, 0.75, 0.625, 1, 0.25, 0.5}),
            f32({1, 3, 4}, {0, 0, 0, 0, 0, -10, 0, 0, 0, 0, 0, 5 * std::log(2.0)}),
            f32({3, 4}, {1, 1, 2, 2, 1, 3, 2, 2, 8, 8, 2, 2}),
            10.0,
            10.0,
            5.0,
            5.0,
            regular,
            regular ? 4 : 2,
            2,
            2,
            0.375,
            0.5,
            background_label};
  };
  return {
      {"postprocessing_regular",
       OperationCode::kDetectionPostprocessing,
       inputs(true, true),
       {f32({1, 4}, {0.875, 0.625, 0.5, 0}),
        f32({1, 4, 4}, {0, 0, 2, 2, 0, 0, 2, 2, 7, 6, 9, 10, 0, 0, 0, 0}), i32({1, 4}, {1, 2, 2, 0}),
        i32({1}, {3})}},
      {"postprocessing_fast",
       OperationCode::kDetectionPostprocessing,
       inputs(false, false),
       {f32({1, 4}, {0.875, 0.125, 0.5, 0.25}),
        f32({1, 4, 4}, {0, 0, 2, 2, 0, 0, 2, 2, 7, 6, 9, 10, 7, 6, 9, 10}), i32({1, 4}, {0, 1, 1, 0}),
        i32({1}, {4})}},
  };
}

}  // namespace

void add_detection_samples(Samples& all) {
  using enum OperandCode;
  const DetectionForm quantized{"_quantized", in_eighths<kTensorQuant8Asymm, 100>,
                                in_eighths<kTensorQuant16Asymm>, in_eighths<kTensorQuant16Symm>};
  for (const DetectionForm& form : {DetectionForm{"", f32, f32, f32}, quantized}) {
    add_with_twins(all, box_samples(form));
    add_with_twins(all, region_samples(form));
  }
  add_with_twins(all, postprocessing_samples());
}

}  // namespace nnemu::test
