#pragma once

#include <span>

#include "cpu_ref/kernel.h"

// Unless one says otherwise, these kernels take float32 in NHWC and leave the rest to adapters.
namespace nnemu::cpu::detection {

template <class T>
std::span<const T> values_of(const OperandView& input) {
  return {input.as<T>(), input.elements()};
}

Status transform_boxes(const KernelCall& call);
Result<Kernel> make_box_suppression(const KernelSpec& spec);
Result<Kernel> make_proposals(const KernelSpec& spec);
Result<Kernel> make_postprocessing(const KernelSpec& spec);
Result<Kernel> make_roi_pooling(const KernelSpec& spec);
Result<Kernel> make_roi_align(const KernelSpec& spec);  // Also takes 8-bit images.
// A peak whose curvature is below `flatness` is not refined.
KernelMaker keypoint_finder(float flatness);

}  // namespace nnemu::cpu::detection
