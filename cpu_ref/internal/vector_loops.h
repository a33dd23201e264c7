#pragma once

#include <cstddef>

#include "cpu_ref/math/quantization.h"
#include "runtime/operations/internal/elementwise.h"

// The vector loops that only the internal operations need. In all of them `to` may be `from`.
namespace nnemu::cpu {

using ActivationLoop = void (*)(const float* from, float* to, std::size_t count, float alpha, float beta);
// Returns null if the function has no loop here.
ActivationLoop find_activation_loop(ops::internal::UnaryFunction function);

struct RowStatistics {
  float mean = 0;
  float inverse_deviation = 0;
};

// Writes (x - mean) / sqrt(variance + epsilon). Without `subtract_mean`, the mean is taken to be 0.
using StandardizeLoop = RowStatistics (*)(const float* from, float* to, std::size_t count, float epsilon,
                                          bool subtract_mean);
StandardizeLoop choose_standardize_loop();

// Works like quantize_many, but rounds halves to the even neighbour. Byte is std::uint8_t or std::int8_t.
template <class Byte>
void quantize_half_even(Quantization quantization, const float* from, Byte* to, std::size_t count);

// Writes `base` + weight * `from`. `base` may be `to`, and if it is null it counts as zeros.
using WeightedSumLoop = void (*)(const float* base, float weight, const float* from, float* to,
                                 std::size_t count);
WeightedSumLoop choose_weighted_sum_loop();

}  // namespace nnemu::cpu
