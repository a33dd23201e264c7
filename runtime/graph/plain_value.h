#pragma once

#include "runtime/graph/graph.h"
#include "runtime/operations/signature.h"

namespace nnemu {

// The operand that one of Graph's inputs stands for.
struct PlainOperand {
  Operand operand;
  bool converted = false;  // It was written as something else, such as 1 for a float or for a tensor.
};

// Gives a value that is not yet an operand the type which it most resembles among those that the slot takes.
Result<PlainOperand> operand_for(const Graph::Input& value, const ops::Slot& slot, OperandCode main);

}  // namespace nnemu
