#pragma once

#include <optional>

#include "emulator/frameworks/placement.h"

// These functions pick the nodes that TFLite's NNAPI delegate considers, before it asks any driver.
namespace nnemu::frameworks {

// Returns why the node is not a candidate, if it is not. `level` is the highest feature level among the
// targets. If `may_use_nnapi_cpu` is true, nnapi-reference may run the node, so its stricter rules apply too.
std::optional<Rejection> check_candidate(const NodeContext& node, FeatureLevel level, bool may_use_nnapi_cpu);

// Returns true for a DENSIFY of a constant, and for a DEQUANTIZE of float16 values that are not stored in the
// file. The latter is assumed to follow a DENSIFY, which is checked only when the NNAPI model is written.
bool unpacks_sparse_weights(const NodeContext& node);

}  // namespace nnemu::frameworks
