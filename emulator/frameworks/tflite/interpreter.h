#pragma once

#include <vector>

#include "emulator/frameworks/delegates.h"
#include "emulator/frameworks/placement.h"
#include "runtime/async/task.h"
#include "runtime/runtime.h"

namespace nnemu::frameworks {

// Places the nodes of every subgraph as TFLite does when it creates an interpreter with these delegates. It
// compiles nothing. The NNAPI delegate asks the runtime's drivers what they support, so the task may wait,
// and faults can hit those queries.
Task<GraphPlacement> place_with_tflite(source::SharedGraph graph, std::vector<Delegate> delegates,
                                       Runtime& runtime);

}  // namespace nnemu::frameworks
