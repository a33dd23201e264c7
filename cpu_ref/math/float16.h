#pragma once

#include <cstddef>

#include "runtime/core/half.h"

// Converts whole buffers between float16 and float32, with the same results as Half's scalar conversions.
namespace nnemu::cpu {

void widen(const Half* from, float* to, std::size_t count);
void narrow(const float* from, Half* to, std::size_t count);
// `to` may equal `from`.
void round_to_half(const float* from, float* to, std::size_t count);

using nnemu::round_to_half;

}  // namespace nnemu::cpu
