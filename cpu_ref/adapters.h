#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cpu_ref/kernel.h"

// Adapters let one kernel handle other types and layouts. An adapter adds nothing to a kernel whose operands
// need no conversion.
namespace nnemu::cpu {

// Describes how one operand is converted for the inner kernel. Inputs are converted to `inner_type`, and
// outputs are converted back from it.
struct Conversion {
  OperandType inner_type;
  // Together with the operand's own type, this is the cache key of a converted constant.
  std::string_view name;
  std::function<void(const std::byte* from, std::byte* to, std::size_t elements)> convert;
};

enum class Side { kInput, kOutput };
using Converter = std::function<std::optional<Conversion>(const OperandType&, Side, std::size_t position)>;

// Runs a kernel on converted operands. The converter returns nothing for an operand that needs no conversion.
KernelMaker via_conversions(KernelMaker maker, Converter converter);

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
