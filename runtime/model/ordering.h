#pragma once

#include <span>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/model/model.h"

namespace nnemu {

// Lists the operations that read each operand, in ascending order. One that reads it twice is listed twice.
class Readers {
 public:
  explicit Readers(const Model& model);
  std::span<const OperationIndex> of(OperandIndex operand) const;

 private:
  // The readers of operand n are the entries of `readers_` from starts_[n] up to starts_[n + 1].
  std::vector<std::uint32_t> starts_;
  std::vector<OperationIndex> readers_;
};

// Returns how many inputs of the operation another operation must compute first.
std::uint32_t count_computed_inputs(const Model& model, const Operation& operation);

// Sorts the operations in the same order as Android, by a stack-based topological sort. Returns BAD_DATA for
// a cycle, or for an operand that is read but never written.
Status sort_operations(Model& model);

// Returns all the models that a model refers to, directly or indirectly. Each appears once, and before any
// model that refers to it.
std::vector<const Model*> referenced_models(const Model& model);

}  // namespace nnemu
