#pragma once

#include "runtime/operations/activation.h"
#include "runtime/operations/definition.h"

namespace nnemu::ops {

// ADD, SUB, MUL and DIV.
struct Arithmetic {
  Activation activation = Activation::kNone;

  static Result<Arithmetic> decode(const OperationView& operation);
};

// Quantised ADD and SUB bring both inputs to one fine scale, add them, and scale the sum to the output.
struct SumScales {
  static constexpr int kExtraBits = 20;  // The fine scale has these beyond an input's own.
  double a = 0;
  double b = 0;
  double output = 0;

  static SumScales of(const OperationView& operation);
};

// Quantised LOGISTIC and TANH turn their input into a 32-bit number with this many integer bits.
inline constexpr int kSigmoidIntegerBits = 4;
double sigmoid_input_multiplier(const OperandType& input);

// Quantised HARD_SWISH works on its input shifted left by this many bits.
inline constexpr int kHardSwishExtraBits = 7;
double hard_swish_output_multiplier(const OperationView& operation);

}  // namespace nnemu::ops
