#pragma once

#include <vector>

#include "emulator/frameworks/delegates.h"
#include "emulator/frameworks/placement.h"
#include "emulator/frameworks/subgraph_plan.h"
#include "runtime/async/task.h"
#include "runtime/runtime.h"

// Places an ONNX model's nodes as ONNX Runtime does when it creates a session. ONNX Runtime calls its
// delegates execution providers.
namespace nnemu::frameworks {

// Places the nodes of the entry subgraph, and leaves the other subgraphs' placements empty. It compiles
// nothing, but the task may wait for NNAPI's drivers.
Task<GraphPlacement> place_with_onnxruntime(source::SharedGraph graph, std::vector<Delegate> providers,
                                            Runtime& runtime);

// The plug-in for the real ONNX Runtime uses these two steps of it by themselves. The first keeps each merged
// node with its head, and leaves folded nodes out. The second is a direct provider's turn, which must have
// begun, and which it ends.
SubgraphPlan initial_onnxruntime_plan(const source::Subgraph& subgraph);
void apply_direct_provider(SubgraphPlan& plan, const Delegate& provider);

}  // namespace nnemu::frameworks
