#pragma once

#include "emulator/analysis/explore/trial/trial.h"
#include "emulator/host/command/child_process.h"
#include "emulator/scenario/load.h"

namespace nnemu::explore {

// Runs a program as `nnemu exec` would, and collects its symptoms. `scenario` must be the result of loading
// `source`. `unfreed_without_faults` counts the objects that the program leaks even without faults. If it is
// null, leaks are not checked. Throws InputError if the program cannot be started or its events cannot be
// recorded.
Trial run_program(const ScenarioSource& source, const Scenario& scenario, const Command& command,
                  const ObjectCounts* unfreed_without_faults);

}  // namespace nnemu::explore
