#pragma once

#include "runtime/partition/fastest/problem.h"

namespace nnemu {

// The `fastest` partitioner: it lowers the modelled cost of the whole plan, dispatch and transfer included.
//
// It starts from Android's placement, from each device taking all that it can, and from the best split into
// runs, so it is never worse than those and is optimal on chains. Then it moves steps and operations while
// that helps, within a fixed amount of work.
Result<Placement> place_by_cost(const Model& model, std::span<const Candidate> candidates,
                                Preference preference, const CostModel& cost_model);

}  // namespace nnemu
