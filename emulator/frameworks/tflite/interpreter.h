#pragma once

#include <vector>

#include "emulator/frameworks/delegates.h"
#include "emulator/frameworks/placement.h"
#include "emulator/frameworks/subgraph_plan.h"
#include "runtime/async/task.h"
#include "runtime/runtime.h"

namespace nnemu::frameworks {

// Places the nodes of every subgraph as TFLite does when it creates an interpreter with these delegates. It
// compiles nothing. The NNAPI delegate asks the runtime's drivers what they support, so the task may wait,
// and faults can hit those queries.
Task<GraphPlacement> place_with_tflite(source::SharedGraph graph, std::vector<Delegate> delegates,
                                       Runtime& runtime);

// The plug-in for real TFLite uses these two steps of place_with_tflite() by themselves. The second is a
// direct delegate's turn, which must have begun, and which it ends.
SubgraphPlan initial_tflite_plan(const source::Subgraph& subgraph);
void apply_direct_delegate(SubgraphPlan& plan, const Delegate& delegate);

}  // namespace nnemu::frameworks
