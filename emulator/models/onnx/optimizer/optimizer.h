#pragma once

#include "emulator/models/graph/graph.h"

// Applies those of ONNX Runtime's basic optimisations that change which nodes an execution provider sees.
// ONNX Runtime does this before it asks any provider, so the result is the same on every phone.
//
// No weights are read or rewritten. A fused node stays in the graph to compute its values, and is marked as
// merged into its head. The remaining nodes keep their numbers. Each function takes an analysed subgraph, and
// leaves it so.
namespace nnemu::source::onnx {

// Marks the nodes whose results are constants as folded.
void fold_constants(Subgraph& subgraph);
// Removes the nodes that give their input unchanged, and those that repeat an earlier node.
void remove_redundant_nodes(Subgraph& subgraph);
// Merges nodes into their neighbours, such as a BatchNormalization into its Conv.
void fuse_nodes(Subgraph& subgraph);

inline void apply_basic_optimizations(Subgraph& subgraph) {
  fold_constants(subgraph);
  remove_redundant_nodes(subgraph);
  fuse_nodes(subgraph);
}

// Returns true for the nodes that others are merged into.
IndexedVector<NodeIndex, bool> find_heads(const Subgraph& subgraph);

}  // namespace nnemu::source::onnx
