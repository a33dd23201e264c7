#pragma once

#include <span>
#include <vector>

#include "runtime/graph/graph.h"

namespace nnemu {

// An operation as the caller of Graph wrote it.
struct WrittenOperation {
  const IndexedVector<OperandIndex, Operand>& operands;
  OperationCode code;
  std::span<const Graph::Input> inputs;
  std::span<const Graph::Output> outputs;
};

// A fully specified operation, with an operand for each input and a type for each result.
struct OperationDraft {
  std::vector<Operand> inputs;
  std::vector<OperandType> outputs;
};

// Picks the signature that fits best, converts plain values to its types, and infers the result types.
Result<OperationDraft> draft_operation(const WrittenOperation& written);

}  // namespace nnemu
