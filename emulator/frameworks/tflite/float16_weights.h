#pragma once

#include <functional>
#include <optional>

#include "emulator/frameworks/subgraph_plan.h"

namespace nnemu::frameworks {

// Applies TFLite's rules for a delegate that reads float16 weights itself. In the file, each such constant
// goes through a DEQUANTIZE node, called an unpacker here. The delegate looks through those nodes to the
// constants.
class Float16Weights {
 public:
  using Check = std::function<std::optional<Rejection>(const NodeContext&)>;

  // Finds the unpackers that no earlier delegate has taken.
  explicit Float16Weights(SubgraphPlan& plan);

  bool are_present() const { return !unpackers_.empty(); }
  bool is_unpacker(NodeIndex node) const { return is_unpacker_[node]; }
  // Returns true if the node reads the output of an unpacker.
  bool are_read_by(NodeIndex node) const;
  // Returns the node as the delegate sees it, with the constants in place of the unpackers' outputs.
  NodeContext view(NodeIndex node) const { return {plan_.subgraph(), node, &replacements_}; }

  // Rejects the nodes that fail the check. TFLite delegates the unpackers only if it delegates every other
  // node of the subgraph, so they are rejected too unless all other nodes are still wanted.
  void select(const Check& check);
  bool unpackers_stay_on_cpu() const { return unpackers_stay_on_cpu_; }

  // If the unpackers stay on the CPU, wires the wanted nodes to the constants, so that they no longer depend
  // on the unpackers.
  void bypass_unpackers();

 private:
  SubgraphPlan& plan_;
  NodeList unpackers_;
  IndexedVector<NodeIndex, bool> is_unpacker_;
  Replacements replacements_;
  bool unpackers_stay_on_cpu_ = false;
};

}  // namespace nnemu::frameworks
