#pragma once

#include <span>

#include "emulator/values/suspects.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// Each client is told where this many of its wrong executions went wrong. Each search replays the model.
inline constexpr int kDeparturesSought = 3;

struct WrongExecution {
  Origin origin;
  const Plan& plan;
  std::span<const cpu::Tensor> inputs;
  std::span<const Suspect> suspects;
  Tolerance tolerance;
};

// Replays the plan beside the reference, operation by operation, for the first tensor that is out of
// tolerance.
ValuesDeparted find_departure(const Scenario& scenario, const WrongExecution& execution);

}  // namespace nnemu
