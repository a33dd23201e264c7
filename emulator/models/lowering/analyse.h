#pragma once

#include <optional>
#include <vector>

#include "emulator/models/graph/graph.h"

namespace nnemu::source {

// Checks every index, and gives each tensor its shape, type and origin and each node its work. It covers the
// entry subgraph and those that it calls; other subgraphs keep their declared shapes. It reads no weights,
// and computes only the small constants that may decide shapes. Call it again after changing the graph.
// Throws InvalidModel and TooLarge.
void analyse(Graph& graph);

// Sets Subgraph::uses, which is all that needs doing again if nodes were only rewired or removed.
void record_uses(Subgraph& subgraph);

// Returns the stored numbers of a small constant, such as a list of axes, or nothing if they are not known.
std::optional<std::vector<double>> known_numbers(const Tensor& tensor);

}  // namespace nnemu::source
