#pragma once

#include <optional>

#include "emulator/frameworks/delegates.h"
#include "emulator/frameworks/subgraph_plan.h"
#include "runtime/async/task.h"
#include "runtime/runtime.h"

namespace nnemu::frameworks {

// Applies TFLite's NNAPI delegate to one subgraph: it picks the candidates, asks the drivers,
// applies the limits, and builds the NNAPI model of each partition. The arguments must outlive the task.
Task<std::optional<PlacementFailure>> apply_nnapi_delegate(const source::Graph& graph, SubgraphPlan& plan,
                                                           const NnapiDelegate& options,
                                                           PartitionLimits limits, Runtime& runtime);

}  // namespace nnemu::frameworks
