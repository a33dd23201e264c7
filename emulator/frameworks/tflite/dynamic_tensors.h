#pragma once

#include <optional>

#include "emulator/frameworks/placement.h"

namespace nnemu::frameworks {

// TFLite works out every shape while it prepares a graph, before it asks a delegate anything. A tensor whose
// shape is still unknown then is called dynamic, and makes TFLite reject the delegate. This returns the
// failure for the subgraph's first dynamic tensor, if it has one. It follows TFLite's kernels, which compute
// fewer values during preparation than nnemu's own shape rules do.
std::optional<PlacementFailure> find_dynamic_tensor(const source::Subgraph& subgraph);

}  // namespace nnemu::frameworks
