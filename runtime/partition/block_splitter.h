#pragma once

#include <span>
#include <vector>

#include "runtime/partition/plan.h"
#include "runtime/partition/stage_order.h"

namespace nnemu {

// Adds the boundaries that every block has: its source model's inputs, then its outputs.
void add_outer_boundaries(Block& block);

// Splits a block's source model into stages, and records the values that pass between them.
class BlockSplitter {
 public:
  // `relaxed` is the main model's flag, which applies to the steps of referenced models too.
  BlockSplitter(Block& block, const Readers& readers, std::span<const StageOutline> outlines, bool relaxed);

  // Returns a step with its model and boundaries. The caller sets its device.
  Step extract_step(std::vector<OperationIndex> operations);
  // Returns an interpreted IF or WHILE with its boundaries. Its blocks have source models but no stages yet.
  Interpreted extract_interpreted(OperationIndex index);

 private:
  static constexpr auto kNoBoundary = static_cast<BoundaryIndex>(0xffffffff);
  static constexpr auto kNotCopied = static_cast<OperandIndex>(0xffffffff);

  // Returns the operand's boundary, and adds one if it has none yet.
  BoundaryIndex boundary(OperandIndex operand);
  // Works like boundary(), and also records that a stage reads the boundary.
  BoundaryIndex read_boundary(OperandIndex operand);
  // Gives a source operand the next index in the step's model, and returns that index.
  OperandIndex number_copy(OperandIndex operand);
  bool read_by_another_stage(OperandIndex operand, OperationIndex writer) const;

  Block& block_;
  const Model& source_;
  const Readers& readers_;
  bool relaxed_;
  IndexedVector<OperationIndex, std::uint32_t> stage_of_;
  IndexedVector<OperandIndex, BoundaryIndex> boundary_of_;
  // It copies the lifetimes into an array that is small enough to stay in the CPU cache.
  IndexedVector<OperandIndex, Lifetime> lifetime_of_;
  // Scratch space for the step being extracted. `copy_of_` maps an operand of the source model to its index
  // in the step's model. The three lists hold indices in the source model.
  IndexedVector<OperandIndex, OperandIndex> copy_of_;
  std::vector<OperandIndex> copied_, inputs_, outputs_;
};

}  // namespace nnemu
