#pragma once

#include <functional>
#include <span>

#include "cpu_ref/fusion/elementwise_chain.h"
#include "cpu_ref/kernel.h"

// Computes several operations in one pass over memory, with exactly the results of their own kernels. They
// are a chain of float operations on single elements, with reshapes anywhere in it, or else one or more
// layers. A layer is a convolution or matrix product, with an optional padding before it and an optional
// chain after it. If there are several layers, they must suit BandedLayers, and each reads the result of the
// one before.
namespace nnemu::cpu {

bool is_fusable_padding(OperationCode code);
bool is_fusable_product(OperationCode code);
// Returns true for the convolutions that can take over the padding of their input.
bool absorbs_padding(OperationCode code);

// Writes the result of the last operation, and none of the others.
using FusedKernel = std::function<void(std::byte* output, Scratch& scratch)>;

// Returns an empty function if the operations' parameters rule out fusion. Their shape rules must have
// succeeded.
FusedKernel make_fused_kernel(std::span<const FusedOperation> operations, Rounding rounding);

}  // namespace nnemu::cpu
