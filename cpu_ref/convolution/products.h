#pragma once

#include <cstddef>
#include <vector>

#include "cpu_ref/gemm/gemm.h"
#include "runtime/core/status.h"
#include "runtime/operations/convolution/convolution.h"
#include "runtime/operations/image/window.h"

// Maps convolutions of NHWC images with a filter [outputs, height, width, inputs / groups] to GEMMs.
namespace nnemu::cpu {

// These describe NNAPI's four convolutions, and its FULLY_CONNECTED and BATCH_MATMUL.
Result<GemmDescription> describe_convolution(OperationCode code,
                                             const ops::ConvolutionParameters& convolution);
Result<GemmDescription> describe_matrix_product(const OperationView& operation);

GemmGeometry convolution_gemm(const ops::Window& window, std::size_t groups);
// This form is never depthwise, so it also suits int32, which has no depthwise microkernel.
GemmGeometry grouped_gemm(const ops::Window& window, std::size_t groups);

// Returns the GEMMs that together compute a transposed convolution. They must run in order, because later
// ones may overwrite results of the first. An axis must not have both a stride and a dilation.
Result<std::vector<GemmGeometry>> transposed_convolution_gemms(const ops::Window& window, std::size_t groups);

}  // namespace nnemu::cpu
