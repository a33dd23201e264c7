#pragma once

#include "runtime/operations/activation.h"
#include "runtime/operations/definition.h"

namespace nnemu::ops {

// The parameters of ADD, SUB, MUL and DIV.
struct Arithmetic {
  Activation activation = Activation::kNone;

  static Result<Arithmetic> decode(const OperationView& operation);
};

// The multipliers of quantised ADD and SUB, which rescale both inputs to a common, finer scale, add them, and
// rescale the sum to the output.
struct SumScales {
  static constexpr int kExtraBits = 20;  // The inputs are first shifted left by this many bits.
  double a = 0;
  double b = 0;
  double output = 0;

  static SumScales of(const OperationView& operation);
};

// Quantised LOGISTIC and TANH convert their input to 32-bit fixed point with this many integer bits.
inline constexpr int kSigmoidIntegerBits = 4;
double sigmoid_input_multiplier(const OperandType& input);

// Quantised HARD_SWISH works on its input shifted left by this many bits.
inline constexpr int kHardSwishExtraBits = 7;
double hard_swish_output_multiplier(const OperationView& operation);

}  // namespace nnemu::ops
