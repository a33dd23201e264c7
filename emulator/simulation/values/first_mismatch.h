#pragma once

#include <span>

#include "emulator/simulation/devices/values/value_taints.h"
#include "emulator/simulation/events.h"
#include "runtime/partition/plan.h"

namespace nnemu {

struct WrongExecution {
  Origin origin;
  const Plan& plan;
  std::span<const cpu::Tensor> inputs;
  std::span<const ValueTaint> taints;
  Tolerance tolerance;
};

// Replays the plan and the reference operation by operation, to find the first tensor that is out of
// tolerance.
ValuesMismatched find_first_mismatch(const Scenario& scenario, const WrongExecution& execution);

}  // namespace nnemu
