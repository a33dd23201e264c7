#pragma once

#include <vector>

#include "emulator/report/report.h"

// Decides whether a run met its expectations.
namespace nnemu {

// Judges each stream and stage by its `expect`, and each stream by the default expectations too. Both
// `streams` and the scenario's workload must have one entry for each client.
std::vector<ExpectationReport> judge_workload(const std::vector<StreamReport>& streams,
                                              const Scenario& scenario);

// Judges each of a program's compilations by the stream that applies to it. The expectations of a stream that
// was never compiled fail. An error code is the program's to handle, so `failed` has no default.
std::vector<ExpectationReport> judge_program(const std::vector<StreamReport>& compilations,
                                             const Scenario& scenario);

// Returns true if the program never ran a compilation, as when it failed and the work was done on another.
bool is_abandoned(const StreamReport& compilation);

}  // namespace nnemu
