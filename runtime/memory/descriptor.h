#pragma once

#include <vector>

#include "runtime/memory/memory.h"

namespace nnemu {

// Implements ANeuralNetworksMemoryDesc, including its state checks.
class MemoryDescriptor {
 public:
  // `frequency` says how likely the memory is to be used in this role. It must be above 0 and at most 1.
  Status add_role(MemoryRole role, float frequency);
  Status set_dimensions(const Dimensions& dimensions);
  Status finish();

  // Allocates the memory on the one driver that uses it. If there is no such driver or it fails, allocates
  // shared memory instead. That requires a known size and, unless only the CPU uses the memory, that no
  // role's compilation named its devices.
  Task<Result<std::shared_ptr<Memory>>> allocate() const;

 private:
  Status check_unfinished() const;

  OperandType type_;
  std::vector<MemoryRole> roles_;
  std::vector<float> frequencies_;
  bool finished_ = false;
};

}  // namespace nnemu
