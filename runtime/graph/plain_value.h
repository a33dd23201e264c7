#pragma once

#include "runtime/graph/graph.h"
#include "runtime/operations/signature.h"

namespace nnemu {

// The operand that was created for a plain value.
struct PlainOperand {
  Operand operand;
  bool converted = false;  // It is set if the value changed kind, as when 1 is used for a float or a tensor.
};

// Converts a plain value to an operand, choosing the closest of the types that the slot accepts. `main` is
// the operation's main type, which the signature's kMain slots share.
Result<PlainOperand> operand_for(const Graph::Input& value, const ops::Slot& slot, OperandCode main);

}  // namespace nnemu
