#pragma once

#include "runtime/partition/fastest/problem.h"

namespace nnemu {

// The cheapest placement in which every step is a run of consecutive operations, in O(devices * n log n). On
// a chain every step is such a run, so there it is the optimum. Every operation must be allowed somewhere.
Placement place_in_runs(const PlacementProblem& problem);

}  // namespace nnemu
