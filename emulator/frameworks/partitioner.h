#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "emulator/models/graph/graph.h"

// Cuts a graph into partitions for a delegate, in time linear in its nodes and edges. It knows nothing of
// operators, so TFLite, ONNX Runtime and their plug-ins all use it.
namespace nnemu::frameworks {

using source::NodeIndex;
using NodeList = std::vector<NodeIndex>;

// For each node, the nodes that must run before it.
using Dependencies = IndexedVector<NodeIndex, NodeList>;

// Nodes that are never separated: a single node, an earlier delegate's partition, or a QDQ unit.
struct Unit {
  NodeList nodes;
  bool is_marked = false;  // The delegate wants it.
};

// Units of one kind that run together. A marked run is a partition. It need not be connected.
struct Run {
  bool is_marked = false;
  std::vector<std::size_t> units;  // Positions in the list that was cut, ascending.
};

enum class FirstRun : std::uint8_t {
  kLikeFirstUnit,  // TFLite's rule.
  // ONNX Runtime's queue lets an unmarked node pass unless it depends on the open partition. That gives the
  // same partitions as starting with an unmarked run.
  kUnmarked,
};

// Returns the runs in execution order. Each takes every unit of its kind that can run by then. `units` must
// hold every node once, in an order in which they can run.
std::vector<Run> cut_into_runs(std::span<const Unit> units, const Dependencies& dependencies, FirstRun first);

struct PartitionLimits {
  std::size_t max_partitions = 0;  // 0 means no limit.
  std::size_t min_nodes = 0;
};

enum class Verdict : std::uint8_t { kKept, kBelowMinimum, kOverCap };

// Decides which partitions a delegate keeps, given the number of nodes in each. It keeps the largest, and
// the earlier of two equal ones.
std::vector<Verdict> apply_limits(std::span<const std::size_t> sizes, PartitionLimits limits);

}  // namespace nnemu::frameworks
