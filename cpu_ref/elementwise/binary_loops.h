#pragma once

#include <cstdint>

#include "cpu_ref/elementwise/broadcast.h"
#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/multiplier.h"

// SIMD loops for the binary operations that take significant time in real networks.
namespace nnemu::cpu {

using FloatBinaryLoop = void (*)(const Block&, Range<float> range);

// Returns the loop for ADD, SUB, MUL or DIV, which clamp to the range, or for MAXIMUM, MINIMUM or PRELU,
// which do not.
FloatBinaryLoop float_binary_loop(OperationCode code);

// The result of a comparison for each possible ordering of its operands.
struct ComparisonResults {
  bool less = false;
  bool equal = false;
  bool greater = false;
  bool unordered = false;
};

BlockLoop float_comparison_loop(const ComparisonResults& verdicts);

// The parameters that all quantised loops share.
struct QuantizedOperands {
  std::int32_t a_zero_point = 0;
  std::int32_t b_zero_point = 0;
  std::int32_t output_zero_point = 0;
  Range<std::int32_t> range{};
  Rounding rounding = Rounding::kDouble;
};

// A fast path for quantised addition. The exact method takes three rounding multiplications. Let x and y be
// the inputs minus their zero points. Then (a * x + b * y + offset) >> bits gives the same result unless the
// discarded bits are below `uncertain_below`, which means that the sum is very near a rounding boundary.
struct SumEstimate {
  std::int32_t a = 0;
  std::int32_t b = 0;
  std::int32_t offset = 0;
  std::int32_t uncertain_below = 0;
  int bits = 0;
};

struct QuantizedSum : QuantizedOperands {
  // The factors are powers of two that add fractional bits. In SUB, b's is negative.
  std::int32_t a_factor = 0;
  std::int32_t b_factor = 0;
  // `a` and `b` convert each input to a common scale, and `output` converts their sum to the output's scale.
  Multiplier a;
  Multiplier b;
  Multiplier output;
  SumEstimate estimate;
};

struct QuantizedProduct : QuantizedOperands {
  Multiplier product;
};

struct QuantizedPrelu : QuantizedProduct {
  // It rescales inputs that are not negative. Negative inputs are multiplied by alpha and rescaled by
  // `product`.
  Multiplier positive;
};

// `code` must be an 8-bit tensor type.
BlockLoop quantized_loop(OperandCode code, const QuantizedSum& sum);
BlockLoop quantized_loop(OperandCode code, const QuantizedProduct& product);
BlockLoop quantized_loop(OperandCode code, const QuantizedPrelu& prelu);

}  // namespace nnemu::cpu
