#pragma once

#include <string>
#include <vector>

#include "cpu_ref/kernel.h"

// Adapters let one kernel handle other types and layouts. An adapter adds nothing to a kernel whose operands
// need no conversion.
namespace nnemu::cpu {

// Runs a float32 kernel on float16 tensors and scalars. Constants are widened only once, and each result is
// rounded once.
KernelMaker via_float32(KernelMaker maker);

// Does the same as via_float32(), and also dequantises quantised inputs and quantises the results.
KernelMaker via_real_values(KernelMaker maker);

// Runs an NHWC kernel on NCHW data. If the operation's input named "nchw" is true, the listed inputs and
// outputs are transposed, and the inner kernel sees that flag as false.
KernelMaker via_nhwc(KernelMaker maker, std::vector<std::size_t> image_inputs = {0},
                     std::vector<std::size_t> image_outputs = {0});

// Rounds float32 inputs and outputs to float16, to model a device that stores tensors in half precision.
KernelMaker via_float16_storage(KernelMaker maker);

// Returns a string that identifies a type, for use in a key for Constant::derived().
std::string type_cache_key(const OperandType& type);

}  // namespace nnemu::cpu
