#pragma once

#include <cstddef>

#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/microkernels.h"

namespace nnemu::cpu {

// Computes one output line of a float depthwise GEMM straight from the input plane, with no im2col. Adjacent
// windows share the values that it loads. Its results are those of the general microkernel, and it reads the
// same packed weights. `input_ring` is as in OutputLines.
using SlidingLoop = void (*)(const GemmGeometry& geometry, const MicrokernelArgs& job, const std::byte* plane,
                             std::size_t input_ring, std::size_t line, std::byte* output);

// Returns null unless the window is one of the usual ones, and the image is large enough for the loop.
SlidingLoop choose_sliding_loop(const GemmGeometry& geometry);

}  // namespace nnemu::cpu
