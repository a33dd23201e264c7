#pragma once

#include "emulator/base/input_error.h"
#include "emulator/models/graph/graph.h"
#include "emulator/models/precision.h"

namespace nnemu::source {

// Returns the precision in which the graph does most of its work.
ModelPrecision main_precision(const Graph& graph);

// Returns the graph with the types that a converter would give it, or `graph` itself if it has that precision
// already. Inputs and outputs are converted too, so no nodes are added. Float weights keep their values. The
// integer forms get made-up scales and weights of zero, so they can be placed and timed but their values mean
// nothing. Throws InputError, located at `where`, if the graph is quantised to another precision.
SharedGraph convert_precision(const SharedGraph& graph, ModelPrecision precision,
                              const SourceLocation& where);

}  // namespace nnemu::source
