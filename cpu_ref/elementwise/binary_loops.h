#pragma once

#include <cstdint>

#include "cpu_ref/elementwise/broadcast.h"
#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/multiplier.h"

// Vector loops for the operations of two inputs that real networks spend time in.
namespace nnemu::cpu {

using FloatBinaryLoop = void (*)(const Block&, Range<float> range);

// For ADD, SUB, MUL and DIV, which clamp to the range, and for MAXIMUM, MINIMUM and PRELU, which do not.
FloatBinaryLoop float_binary_loop(OperationCode code);

// The answer of a comparison in each case that can arise.
struct ComparisonResults {
  bool less = false;
  bool equal = false;
  bool greater = false;
  bool unordered = false;
};

BlockLoop float_comparison_loop(const ComparisonResults& verdicts);

// What every quantised loop needs.
struct QuantizedOperands {
  std::int32_t a_zero_point = 0;
  std::int32_t b_zero_point = 0;
  std::int32_t output_zero_point = 0;
  Range<std::int32_t> range{};
  Rounding rounding = Rounding::kDouble;
};

// A sum takes three multiplications with rounding, but (a * x + b * y + offset) >> bits gives the same result
// unless the bits that drop out are below `doubt`, which shows that the sum is very near a rounding boundary.
struct SumEstimate {
  std::int32_t a = 0;
  std::int32_t b = 0;
  std::int32_t offset = 0;
  std::int32_t doubt = 0;
  int bits = 0;
};

struct QuantizedSum : QuantizedOperands {
  std::int32_t a_factor = 0;  // Powers of two that make room for fractions; b's is negative in SUB.
  std::int32_t b_factor = 0;
  Multiplier a;
  Multiplier b;
  Multiplier output;
  SumEstimate estimate;
};

struct QuantizedProduct : QuantizedOperands {
  Multiplier product;
};

struct QuantizedPrelu : QuantizedProduct {
  Multiplier positive;
};

// `code` is that of an 8-bit tensor.
BlockLoop quantized_loop(OperandCode code, const QuantizedSum& sum);
BlockLoop quantized_loop(OperandCode code, const QuantizedProduct& product);
BlockLoop quantized_loop(OperandCode code, const QuantizedPrelu& prelu);

}  // namespace nnemu::cpu
