#pragma once

#include "emulator/models/lowering/emitter.h"
#include "emulator/models/lowering/inference.h"

// A node whose sizes or parameters depend on run-time values becomes one operation that calls back. On each
// run, the callback lowers the node again with all its arguments as constants, which computes its results.
namespace nnemu::source {

// Returns a value for each of the node's outputs. `inferred` gives their shapes, or is null if those are not
// known either. Throws Unsupported if the node could not be computed at run time.
Values emit_run_time_node(Emitter& emitter, const SharedGraph& graph, SubgraphIndex subgraph,
                          const NodeView& node, const Inference* inferred);

// Computes the values that an emitter with no inputs left unfolded because they were too large, and returns
// all of them as constants. The emitter cannot be used afterwards.
Values evaluate_constants(Emitter& emitter, Values values);

}  // namespace nnemu::source
