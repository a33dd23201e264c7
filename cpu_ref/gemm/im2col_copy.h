#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/model/operand_type.h"

namespace nnemu::cpu {

// Describes how im2col copies input pixels for the microkernels. Each step counts elements of its own buffer.
struct PixelCopy {
  std::size_t channels = 0;
  std::size_t repeats = 1;  // The number of times that each channel is written.
  std::ptrdiff_t channel_step = 1;
  std::ptrdiff_t from_step = 0;
  std::ptrdiff_t to_step = 0;
  std::int32_t zero_point = 0;
};

using PixelCopier = void (*)(const PixelCopy&, const std::byte* from, std::size_t pixels, std::byte* to);

// Returns a copier that widens 8-bit values to `to_bytes`, which is 2 or 4, and subtracts their zero point.
// Other types are copied unchanged.
PixelCopier choose_pixel_copier(OperandCode code, std::size_t to_bytes);

}  // namespace nnemu::cpu
