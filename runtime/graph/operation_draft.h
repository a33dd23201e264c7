#pragma once

#include <span>
#include <vector>

#include "runtime/graph/graph.h"

namespace nnemu {

// An operation as it was written for a Graph.
struct WrittenOperation {
  const IndexedVector<OperandIndex, Operand>& operands;
  OperationCode code;
  std::span<const Graph::Input> inputs;
  std::span<const Graph::Output> outputs;
};

// The same with nothing left unsaid: an operand for each input and a type for each result.
struct OperationDraft {
  std::vector<Operand> inputs;
  std::vector<OperandType> outputs;
};

// Picks the signature that fits best, types the plain values by it, and infers the results.
Result<OperationDraft> draft_operation(const WrittenOperation& written);

}  // namespace nnemu
