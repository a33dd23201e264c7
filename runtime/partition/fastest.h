#pragma once

#include "runtime/partition/placement_problem.h"

namespace nnemu {

// The `fastest` partitioner. It minimises the modelled cost of the whole plan, including dispatch and
// transfer.
//
// It starts from three kinds of placement: Android's, each device taking all that it supports, and the best
// split into runs of consecutive operations. The result is never worse than those, and is optimal on a chain.
// A local search with a fixed budget then moves steps and operations while that lowers the cost.
Result<Placement> place_by_cost(const Model& model, std::span<const Candidate> candidates,
                                Preference preference, const CostModel& cost_model);

}  // namespace nnemu
