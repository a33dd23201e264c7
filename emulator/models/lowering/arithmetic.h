#pragma once

#include "emulator/models/lowering/emitter.h"

// Element-wise operations on tensors of any rank. Unless it is given, a result has the first input's type.
namespace nnemu::source {

Value unary(Emitter& emitter, OperationCode code, const Value& x, const OperandType& result);
Value unary(Emitter& emitter, OperationCode code, const Value& x);

// `activation` is for ADD, SUB, MUL and DIV.
Value binary(Emitter& emitter, OperationCode code, const Value& a, const Value& b, const OperandType& result,
             std::int32_t activation = 0);
Value binary(Emitter& emitter, OperationCode code, const Value& a, const Value& b);
Value binary(Emitter& emitter, OperationCode code, const Value& a, double b);
// `code` is one of the six comparisons.
Value compare(Emitter& emitter, OperationCode code, const Value& a, double b);

// All three broadcast.
Value select(Emitter& emitter, const Value& condition, const Value& a, const Value& b,
             const OperandType& result);

// Rounds towards zero, where NNAPI's integer DIV rounds down.
Value truncated_quotient(Emitter& emitter, const Value& a, const Value& b);

struct Division {
  Value quotient;
  Value remainder;
};
// Rounds down. Floats are right while the quotient is below 2^24.
Division floored_division(Emitter& emitter, const Value& a, const Value& b);

}  // namespace nnemu::source
