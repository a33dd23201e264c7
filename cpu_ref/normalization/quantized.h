#pragma once

#include "cpu_ref/kernel.h"
#include "runtime/operations/normalization/normalization.h"

// The 8-bit normalisations, in Android's fixed-point arithmetic.
namespace nnemu::cpu {

Kernel quantized_softmax(const KernelSpec& spec, const ops::SoftmaxParameters& softmax);
Kernel quantized_l2_normalization(const KernelSpec& spec, ops::AxisSplit axis);

}  // namespace nnemu::cpu
