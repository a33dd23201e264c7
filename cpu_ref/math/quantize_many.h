#pragma once

#include <cstddef>

#include "cpu_ref/math/quantization.h"

// Quantises and dequantises whole buffers, with the same results as the scalar functions of Quantization.
// Byte is std::uint8_t or std::int8_t.
namespace nnemu::cpu {

template <class Byte>
void dequantize_many(Quantization quantization, const Byte* from, float* to, std::size_t count);
template <class Byte>
void quantize_many(Quantization quantization, const float* from, Byte* to, std::size_t count);
template <class Byte>
void requantize_many(Quantization quantization, const float* from, Byte* to, std::size_t count);

}  // namespace nnemu::cpu
