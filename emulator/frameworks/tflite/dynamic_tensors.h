#pragma once

#include <optional>

#include "emulator/frameworks/placement.h"

namespace nnemu::frameworks {

// TFLite works out every shape before it asks a delegate anything, and rejects the delegate if a shape is
// unknown. This returns the failure for the subgraph's first tensor of unknown shape. It follows TFLite's
// kernels, which know fewer values early than our own shape rules do.
std::optional<PlacementFailure> find_dynamic_tensor(const TensorUses& uses);

}  // namespace nnemu::frameworks
