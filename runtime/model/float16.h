#pragma once

#include <cstdint>

// IEEE half precision, for the odd parameter. Kernels have their own, faster conversions.
namespace nnemu {

float from_float16_bits(std::uint16_t bits);
// Rounds to nearest, ties to even.
std::uint16_t to_float16_bits(double value);

}  // namespace nnemu
