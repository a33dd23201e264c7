#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "emulator/models/graph/graph.h"

// Splits a graph into partitions for a delegate, in time linear in its nodes and edges. It knows nothing of
// operators, so TFLite, ONNX Runtime and their plug-ins all use it.
namespace nnemu::frameworks {

using source::NodeIndex;
using NodeList = std::vector<NodeIndex>;

// Lists, for each node, the nodes that must run before it.
using Dependencies = IndexedVector<NodeIndex, NodeList>;

// A unit is a group of nodes that are never separated: a single node, an earlier delegate's partition, or an
// ONNX node together with the DequantizeLinear and QuantizeLinear nodes around it.
struct Unit {
  NodeList nodes;
  bool is_marked = false;  // True if the delegate supports the unit.
};

// A run is a group of units that execute together, and that are either all marked or all unmarked. A marked
// run is a partition of the delegate. Its nodes need not be connected.
struct Run {
  bool is_marked = false;
  std::vector<std::size_t> units;  // Indices into the list of units, in ascending order.
};

// Says whether the first run is marked.
enum class FirstRun : std::uint8_t {
  kLikeFirstUnit,  // As in TFLite, the first run is marked if the first unit is.
  // ONNX Runtime's queue lets an unmarked node pass unless it depends on the open partition. That gives the
  // same partitions as starting with an unmarked run.
  kUnmarked,
};

// Returns the runs in execution order. Marked and unmarked runs alternate, and each unit joins the earliest
// run of its own kind that its dependencies allow. `units` must hold every node once, in an order in which
// they can run.
std::vector<Run> cut_into_runs(std::span<const Unit> units, const Dependencies& dependencies, FirstRun first);

struct PartitionLimits {
  std::size_t max_partitions = 0;  // 0 means no limit.
  std::size_t min_nodes = 0;
};

// Says whether a partition is kept, has fewer nodes than `min_nodes`, or is dropped by `max_partitions`.
enum class Verdict : std::uint8_t { kKept, kBelowMinimum, kOverCap };

// Decides which partitions a delegate keeps, given the number of nodes in each. It keeps the largest, and
// the earlier of two equal ones.
std::vector<Verdict> apply_limits(std::span<const std::size_t> sizes, PartitionLimits limits);

}  // namespace nnemu::frameworks
