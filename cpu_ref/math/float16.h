#pragma once

#include <cstddef>

#include "runtime/core/half.h"

// Conversions of whole buffers. Half's own conversions give the same values one at a time.
namespace nnemu::cpu {

void widen(const Half* from, float* to, std::size_t count);
void narrow(const float* from, Half* to, std::size_t count);
// `to` may be `from`.
void round_to_half(const float* from, float* to, std::size_t count);

using nnemu::round_to_half;

}  // namespace nnemu::cpu
