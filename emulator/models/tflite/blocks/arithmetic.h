#pragma once

#include "emulator/models/tflite/emitter.h"

// Element-wise operations on tensors of any rank. Unless it is given, a result has the first input's type.
namespace nnemu::tflite {

// Throws Malformed if the two do not broadcast.
Dimensions broadcast_shape(const Dimensions& a, const Dimensions& b);

Value unary(Emitter& graph, OperationCode code, const Value& x, const OperandType& result);
Value unary(Emitter& graph, OperationCode code, const Value& x);

// `activation` is for ADD, SUB, MUL and DIV.
Value binary(Emitter& graph, OperationCode code, const Value& a, const Value& b, const OperandType& result,
             std::int32_t activation = 0);
Value binary(Emitter& graph, OperationCode code, const Value& a, const Value& b);
Value binary(Emitter& graph, OperationCode code, const Value& a, double b);
// `code` is one of the six comparisons.
Value compare(Emitter& graph, OperationCode code, const Value& a, double b);

// All three broadcast.
Value select(Emitter& graph, const Value& condition, const Value& a, const Value& b,
             const OperandType& result);

// Rounds towards zero, where NNAPI's integer DIV rounds down.
Value truncated_quotient(Emitter& graph, const Value& a, const Value& b);

struct Division {
  Value quotient;
  Value remainder;
};
// Rounds down. Floats are right while the quotient is below 2^24.
Division floored_division(Emitter& graph, const Value& a, const Value& b);

}  // namespace nnemu::tflite
