#pragma once

#include <vector>

#include "runtime/model/model.h"

// Models on float32 [2] whose answers are easy to work out.
namespace nnemu::test {

// Applies each operation to the last result. A binary one also reads the model's input.
SharedModel chain(const std::vector<OperationCode>& codes);

// (condition, x) gives x + x if the condition holds, else -x.
SharedModel double_or_negate();

// (x [1], limit [1]) doubles x while it is below the limit.
SharedModel double_until();

}  // namespace nnemu::test
