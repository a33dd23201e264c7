#pragma once

#include "runtime/partition/placement_problem.h"

namespace nnemu {

// Returns the cheapest placement in which every step is a run of consecutive operations. It uses dynamic
// programming and takes O(devices * n log n) time. If the model is a chain, the result is optimal. Every
// operation must be allowed on some device.
Placement place_in_runs(const PlacementProblem& problem);

}  // namespace nnemu
