#pragma once

#include <span>
#include <vector>

#include "runtime/partition/plan.h"
#include "runtime/partition/stage_order.h"

namespace nnemu {

// Gives a block the boundaries that every block has: its source's inputs, then its outputs.
void add_outer_boundaries(Block& block);

// Cuts a block's source model into stages, and records the boundaries between them.
class BlockCutter {
 public:
  // Steps take the main model's `relaxed` flag, whichever model they are cut from.
  BlockCutter(Block& block, const Readers& readers, std::span<const StageOutline> outlines, bool relaxed);

  // A step with its model and boundaries, but no device.
  Step cut_step(std::vector<OperationIndex> operations);
  // An interpreted operation with its boundaries and the sources of its blocks.
  Interpreted cut_interpreted(OperationIndex index);

 private:
  static constexpr auto kNoBoundary = static_cast<BoundaryIndex>(0xffffffff);
  static constexpr auto kNotCopied = static_cast<OperandIndex>(0xffffffff);

  BoundaryIndex boundary(OperandIndex operand);
  BoundaryIndex read_boundary(OperandIndex operand);
  OperandIndex number_copy(OperandIndex operand);
  bool read_by_another_stage(OperandIndex operand, OperationIndex writer) const;

  Block& block_;
  const Model& source_;
  const Readers& readers_;
  bool relaxed_;
  IndexedVector<OperationIndex, std::uint32_t> stage_of_;
  IndexedVector<OperandIndex, BoundaryIndex> boundary_of_;
  IndexedVector<OperandIndex, Lifetime> lifetime_of_;  // Small enough to stay in the cache.
  // For the step being cut, in the source's indices.
  IndexedVector<OperandIndex, OperandIndex> copy_of_;
  std::vector<OperandIndex> copied_, inputs_, outputs_;
};

}  // namespace nnemu
