#pragma once

#include "emulator/analysis/explore/trial/trial.h"
#include "emulator/host/command/child_process.h"
#include "emulator/scenario/load.h"

namespace nnemu::explore {

// Runs a program as `nnemu exec` would, and finds what it did wrong. `scenario` is what `source` loads as.
// `unfreed_without_faults` is what the program leaves behind anyway; if it is null, leaks are not judged.
// Throws InputError if the program cannot be started or its events cannot be recorded.
Trial run_program(const ScenarioSource& source, const Scenario& scenario, const Command& command,
                  const ObjectCounts* unfreed_without_faults);

}  // namespace nnemu::explore
