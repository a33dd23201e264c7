#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "emulator/frameworks/placement.h"

namespace nnemu::frameworks {

// Holds the execution order of one subgraph while the delegates are applied. Each delegate has one turn. A
// node is "wanted" while the current delegate may still take it, so at the start of a turn that is every node
// still on the CPU. The delegate rejects some of them and then claims the rest, so every node that it does
// not get has a recorded reason.
class SubgraphPlan {
 public:
  // Each of `units` lists nodes that must stay together, and a node that is in none of them will be in no
  // partition. The subgraph must outlive the plan.
  SubgraphPlan(const source::Subgraph& subgraph, Dependencies dependencies, FirstRun first_run,
               std::vector<NodeList> units);

  const source::Subgraph& subgraph() const { return *subgraph_; }

  void begin_turn(DelegateIndex delegate, std::string name);
  // Returns the nodes that no earlier delegate took and that have not been rejected, in execution order.
  NodeList wanted_nodes() const;
  bool is_wanted(NodeIndex node) const { return is_wanted_[node]; }
  // Rejects the node's whole unit. A node keeps the first reason that it is given in a turn.
  void reject(NodeIndex node, const Rejection& rejection);
  void reject_all(const Rejection& rejection);

  // Returns the partitions that the wanted nodes would form.
  std::vector<NodeList> preview() const;
  // Rejects the partitions that the limits drop, and returns their nodes.
  NodeList enforce(PartitionLimits limits);
  // Ends the turn: gives the wanted nodes to the delegate, and returns its partitions in execution order. The
  // pointers are valid until the next call that changes the plan.
  std::vector<Partition*> claim();

  const Dependencies& dependencies() const { return dependencies_; }
  void set_dependencies(Dependencies dependencies);

  // Joins neighbouring CPU nodes into partitions.
  SubgraphPlacement finish() &&;

 private:
  std::vector<Run> cut() const;
  NodeList nodes_of(const Run& run) const;
  void index_steps();

  const source::Subgraph* subgraph_;
  Dependencies dependencies_;
  FirstRun first_run_;
  std::vector<Partition> steps_;  // Each is a delegate's partition or one unit on the CPU.
  IndexedVector<NodeIndex, std::size_t> step_of_;
  IndexedVector<NodeIndex, bool> is_wanted_;
  IndexedVector<NodeIndex, std::vector<Rejection>> rejections_;
  IndexedVector<DelegateIndex, std::string> names_;
  DelegateIndex delegate_{};
};

}  // namespace nnemu::frameworks
