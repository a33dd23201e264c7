#pragma once

#include <vector>

#include "runtime/memory/memory.h"

namespace nnemu {

// Implements ANeuralNetworksMemoryDesc, including its state checks.
class MemoryDescriptor {
 public:
  Status add_role(MemoryRole role, float frequency);
  Status set_dimensions(const Dimensions& dimensions);
  Status finish();

  // Allocates the memory on the one device that uses it. If there is no such device or it fails, allocates
  // shared memory instead, provided that the size is known and no role names its drivers explicitly.
  Task<Result<std::shared_ptr<Memory>>> allocate() const;

 private:
  Status check_unfinished() const;

  OperandType type_;
  std::vector<MemoryRole> roles_;
  std::vector<float> frequencies_;
  bool finished_ = false;
};

}  // namespace nnemu
