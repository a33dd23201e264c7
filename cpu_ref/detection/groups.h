#pragma once

#include <span>

#include "cpu_ref/kernel.h"

// The detection kernels. They take float32 NHWC tensors unless noted, and adapters handle other types and
// layouts.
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
Result<Kernel> make_roi_align(const KernelSpec& spec);  // This kernel also takes 8-bit images.
// The kernel does not refine a peak whose curvature is below `flatness`.
KernelMaker keypoint_finder(float flatness);

}  // namespace nnemu::cpu::detection
