#pragma once

#include <span>
#include <vector>

#include "runtime/partition/plan.h"

namespace nnemu {

// An argument of a step that may receive the buffer of a model input or output.
struct StepRole {
  const Step* step = nullptr;
  Direction direction = Direction::kInput;
  std::size_t index = 0;
};

// The roles of all of a model's inputs and outputs, found in one pass over its plan.
class StepRoles {
 public:
  explicit StepRoles(const Plan& plan);

  std::span<const StepRole> of(Direction direction, std::size_t index) const {
    return roles_[direction == Direction::kInput ? index : input_count_ + index];
  }

 private:
  std::size_t input_count_;
  std::vector<std::vector<StepRole>> roles_;  // It holds the roles of the inputs, then those of the outputs.
};

}  // namespace nnemu
