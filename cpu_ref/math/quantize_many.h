#pragma once

#include <cstddef>

#include "cpu_ref/math/quantization.h"

// Quantises and dequantises whole buffers, with the same results as the scalar functions of Quantization.
// Stored is std::uint8_t or std::int8_t, or std::int16_t for the first two functions.
namespace nnemu::cpu {

template <class Stored>
void dequantize_many(Quantization quantization, const Stored* from, float* to, std::size_t count);
template <class Stored>
void quantize_many(Quantization quantization, const float* from, Stored* to, std::size_t count);
template <class Stored>
void requantize_many(Quantization quantization, const float* from, Stored* to, std::size_t count);

}  // namespace nnemu::cpu
