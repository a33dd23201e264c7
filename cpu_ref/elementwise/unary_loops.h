#pragma once

#include <cstddef>

#include "cpu_ref/math/activation_range.h"
#include "runtime/model/operation_code.h"

namespace nnemu::cpu {

struct UnaryParameters {
  Range<float> range{};  // It is used by RELU, RELU1 and RELU6.
  float alpha = 0;       // It is used by ELU.
};

using FloatUnaryLoop = void (*)(const float* from, float* to, std::size_t count, UnaryParameters parameters);

// Returns the loop of a float operation with one tensor input and a result of the same type.
FloatUnaryLoop float_unary_loop(OperationCode code);

// Returns a loop that raises to a power, or null if it has no faster form than std::pow. Exporters write
// variances, norms and GELU with the powers 2, 0.5 and 3.
FloatUnaryLoop find_power_loop(float exponent);

}  // namespace nnemu::cpu
