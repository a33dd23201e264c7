#pragma once

#include <string>
#include <vector>

#include "cpu_ref/kernel.h"

// Adapters let one kernel serve other types and layouts. Each steps aside where it is not needed.
namespace nnemu::cpu {

// float16 tensors and scalars are widened, constants only once, and each result is rounded once.
KernelMaker via_float32(KernelMaker maker);

// As via_float32, and quantised tensors also become real values, and results are quantised again.
KernelMaker via_real_values(KernelMaker maker);

// If the operation's input named "nchw" is true, the listed inputs and outputs are transposed, and the inner
// kernel sees an NHWC operation whose flag is false.
KernelMaker via_nhwc(KernelMaker maker, std::vector<std::size_t> image_inputs = {0},
                     std::vector<std::size_t> image_outputs = {0});

// Rounds float32 tensors to float16 on the way in and out, as on a device that stores them so.
KernelMaker via_float16_storage(KernelMaker maker);

// Tells types apart in a key for Constant::derived.
std::string type_cache_key(const OperandType& type);

}  // namespace nnemu::cpu
