#pragma once

#include "runtime/model/model.h"

// Small models for IF and WHILE to refer to.
namespace nnemu::test {

// x -> operation(x, x), where the operation is ADD or MUL.
SharedModel self_combination(OperationCode code, const OperandType& type);

// (x, n) -> n > 0, where n is an int32 [1].
SharedModel countdown_condition(const OperandType& type);
// (x, n) -> (x + x, n - 1).
SharedModel doubling_body(const OperandType& type);

}  // namespace nnemu::test
