#pragma once

#include "cpu_ref/kernel.h"
#include "runtime/operations/normalization/normalization.h"

// The 8-bit normalisation kernels. They match TensorFlow Lite's fixed-point reference kernels, which Android
// uses, bit for bit unless those overflow.
namespace nnemu::cpu {

Kernel quantized_softmax(const KernelSpec& spec, const ops::SoftmaxParameters& softmax);
Kernel quantized_l2_normalization(const KernelSpec& spec, ops::AxisSplit axis);

}  // namespace nnemu::cpu
