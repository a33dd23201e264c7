#pragma once

#include "emulator/models/lowering/emitter.h"
#include "runtime/operations/internal/elementwise.h"

// Element-wise operations on tensors of any rank. A result has the type `result`, or the first input's type
// if there is no such parameter. A function that takes an NNAPI operation code may emit the internal
// operation of the same meaning instead; see Emitter::suits_nnapi().
namespace nnemu::source {

Value unary(Emitter& emitter, OperationCode code, const Value& x, const OperandType& result);
Value unary(Emitter& emitter, OperationCode code, const Value& x);

// `activation` is a fused activation code, for ADD, SUB, MUL and DIV. DIV rounds integers down.
Value binary(Emitter& emitter, OperationCode code, const Value& a, const Value& b, const OperandType& result,
             std::int32_t activation = 0);
Value binary(Emitter& emitter, OperationCode code, const Value& a, const Value& b);
Value binary(Emitter& emitter, OperationCode code, const Value& a, double b);
// `code` is one of the six comparisons.
Value compare(Emitter& emitter, OperationCode code, const Value& a, double b);

// These always emit an internal operation. `alpha` and `beta` are the function's parameters, such as the
// bounds of kClamp.
Value unary(Emitter& emitter, ops::internal::UnaryFunction function, const Value& x,
            const OperandType& result, double alpha = 0, double beta = 0);
Value binary(Emitter& emitter, ops::internal::BinaryFunction function, const Value& a, const Value& b,
             const OperandType& result);

// Applies one of NNAPI's fused activation codes to any type: 0 is none, 1 is RELU, 2 is RELU1 and 3 is RELU6.
Value clamp_as_fused(Emitter& emitter, const Value& x, std::int32_t activation);

// All three inputs broadcast.
Value select(Emitter& emitter, const Value& condition, const Value& a, const Value& b,
             const OperandType& result);

// Divides integers, and rounds towards zero.
Value truncated_quotient(Emitter& emitter, const Value& a, const Value& b);

struct Division {
  Value quotient;
  Value remainder;
};
// Rounds the quotient down. With NNAPI's operations, float results are correct only if the quotient is below
// 2^24.
Division floored_division(Emitter& emitter, const Value& a, const Value& b);

}  // namespace nnemu::source
