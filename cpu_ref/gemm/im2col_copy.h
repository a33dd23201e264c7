#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/model/operand_type.h"

namespace nnemu::cpu {

// How to copy input pixels into the form that tiles read. Steps count elements of their own side.
struct PixelCopy {
  std::size_t channels = 0;
  std::size_t repeats = 1;  // How often each channel is written.
  std::ptrdiff_t channel_step = 1;
  std::ptrdiff_t from_step = 0;
  std::ptrdiff_t to_step = 0;
  std::int32_t zero_point = 0;
};

using PixelCopier = void (*)(const PixelCopy&, const std::byte* from, std::size_t pixels, std::byte* to);

// 8-bit values are widened to `to_bytes`, which is 2 or 4, and lose their zero point. Others stay as they
// are.
PixelCopier choose_pixel_copier(OperandCode code, std::size_t to_bytes);

}  // namespace nnemu::cpu
