#pragma once

#include "emulator/frameworks/delegates.h"
#include "emulator/frameworks/placement.h"
#include "emulator/frameworks/subgraph_plan.h"

// Places an ONNX model's nodes as ONNX Runtime does when it creates a session. ONNX Runtime calls its
// delegates execution providers.
namespace nnemu::frameworks {

// The plug-in for the real ONNX Runtime uses these two steps by themselves. The first keeps each merged node
// with its head, and leaves folded nodes out. The second is a direct provider's turn, which must have begun,
// and which it ends.
SubgraphPlan initial_onnxruntime_plan(const source::Subgraph& subgraph);
void apply_direct_provider(SubgraphPlan& plan, const Delegate& provider);

}  // namespace nnemu::frameworks
