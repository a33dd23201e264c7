#pragma once

#include <vector>

#include "runtime/model/model.h"

// Small models whose results are easy to compute by hand.
namespace nnemu::test {

// Applies each operation to the previous result, on float32 [2]. A binary operation also reads the model's
// input.
SharedModel chain(const std::vector<OperationCode>& codes);

// Maps (condition, x) to x + x if the condition is true, and otherwise to -x.
SharedModel double_or_negate();

// Takes (x [1], limit [1]), and doubles x while it is below the limit.
SharedModel double_until();

// The remaining models are for use as the branches, conditions and bodies of IF and WHILE.

// Maps x to operation(x, x), where the operation is ADD or MUL.
SharedModel self_combination(OperationCode code, const OperandType& type);

// Maps (x, n) to n > 0, where n is an int32 [1].
SharedModel countdown_condition(const OperandType& type);
// Maps (x, n) to (x + x, n - 1).
SharedModel doubling_body(const OperandType& type);

}  // namespace nnemu::test
