#pragma once

#include <vector>

#include "runtime/model/model.h"

// Models whose answers are easy to work out.
namespace nnemu::test {

// On float32 [2], applies each operation to the last result. A binary one also reads the model's input.
SharedModel chain(const std::vector<OperationCode>& codes);

// (condition, x) gives x + x if the condition holds, else -x.
SharedModel double_or_negate();

// (x [1], limit [1]) doubles x while it is below the limit.
SharedModel double_until();

// The rest are for IF and WHILE to refer to.

// x -> operation(x, x), where the operation is ADD or MUL.
SharedModel self_combination(OperationCode code, const OperandType& type);

// (x, n) -> n > 0, where n is an int32 [1].
SharedModel countdown_condition(const OperandType& type);
// (x, n) -> (x + x, n - 1).
SharedModel doubling_body(const OperandType& type);

}  // namespace nnemu::test
