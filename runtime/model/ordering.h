#pragma once

#include <span>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/model/model.h"

namespace nnemu {

// For each operand, the operations that read it, ascending and once for each input slot.
class Readers {
 public:
  explicit Readers(const Model& model);
  std::span<const OperationIndex> of(OperandIndex operand) const;

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<OperationIndex> readers_;
};

// How many input slots of the operation hold something that another operation must compute first.
std::uint32_t count_computed_inputs(const Model& model, const Operation& operation);

// Puts the operations in Android's order: a topological sort driven by a stack. BAD_DATA for a cycle, or for
// an operand that is read but never written.
Status sort_operations(Model& model);

}  // namespace nnemu
