#include "cpu_ref/adapters.h"
#include "cpu_ref/detection/groups.h"
#include "cpu_ref/families.h"

namespace nnemu::cpu {

void add_detection(KernelMakers& all) {
  using enum OperationCode;
  all[kAxisAlignedBboxTransform] =
      via_real_values([](const KernelSpec&) -> Result<Kernel> { return detection::transform_boxes; });
  all[kBoxWithNmsLimit] = via_real_values(detection::make_box_suppression);
  all[kGenerateProposals] = via_nhwc(via_real_values(detection::make_proposals), {0, 1}, {});
  all[kDetectionPostprocessing] = via_float32(detection::make_postprocessing);
  all[kRoiPooling] = via_nhwc(via_real_values(detection::make_roi_pooling));
  all[kRoiAlign] = via_nhwc(via_float32(detection::make_roi_align));
  all[kHeatmapMaxKeypoint] = [](const KernelSpec& spec) {
    const float flatness = spec.inputs[0].code() == OperandCode::kTensorFloat16 ? 1e-3F : 1e-5F;
    return via_nhwc(via_real_values(detection::keypoint_finder(flatness)), {0}, {})(spec);
  };
}

}  // namespace nnemu::cpu
