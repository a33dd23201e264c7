#pragma once

#include <vector>

#include "runtime/memory/memory.h"

namespace nnemu {

// ANeuralNetworksMemoryDesc, with its state rules.
class MemoryDescriptor {
 public:
  Status add_role(MemoryRole role, float frequency);
  Status set_dimensions(const Dimensions& dimensions);
  Status finish();

  // Asks the one device that would use the memory. Failing that it is shared memory, where that is allowed.
  Task<Result<std::shared_ptr<Memory>>> allocate() const;

 private:
  Status check_unfinished() const;

  OperandType type_;
  std::vector<MemoryRole> roles_;
  std::vector<float> frequencies_;
  bool finished_ = false;
};

}  // namespace nnemu
