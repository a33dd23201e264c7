#pragma once

#include <string>

#include "emulator/frameworks/subgraph_plan.h"
#include "emulator/host/delegated_graph.h"

namespace nnemu {

// Holds what the source graph does not say about a node of a running framework.
struct LiveNode {
  // If another delegate has the node, or the node stands for a partition of one, this is that delegate's
  // name.
  std::string earlier_delegate;
  // This is false for a custom operator that the program has not registered, which only a delegate can run.
  bool has_cpu_kernel = true;
  // This says why the plug-in cannot take the node, whatever the device supports. It is empty if it can.
  std::string obstacle;
  // The node's subgraphs read these tensors, but the framework does not pass them to the partition for that.
  // The plug-in has them only if another node of the partition reads or writes them.
  std::vector<source::TensorIndex> withheld_inputs;
};

// The nodes that a running framework shows to a plug-in. The constants are copies, so the graph may outlive
// the framework's own.
struct LiveGraph {
  source::SharedGraph graph;
  IndexedVector<source::NodeIndex, LiveNode> nodes;
  // The framework holds these as something other than tensors, so they can exist only inside a partition.
  std::vector<source::TensorIndex> non_tensors;
};

// Places a live graph's nodes with the same code as `nnemu run`, except that it leaves to the framework the
// nodes that a plug-in cannot run.
class LivePlacement {
 public:
  // Takes a direct delegate's turn by the framework's rules.
  using TakeTurn = void (*)(frameworks::SubgraphPlan&, const frameworks::Delegate&);

  // `plan` is the framework's initial plan for the graph.
  LivePlacement(LiveGraph live, frameworks::SubgraphPlan plan, TakeTurn take_turn);

  const source::SharedGraph& graph() const { return live_.graph; }
  LiveNode& node(source::NodeIndex index) { return live_.nodes[index]; }

  // Gives a turn to the delegate that was last added to `delegated`, and returns the placement of all the
  // nodes. Throws InputError.
  frameworks::SubgraphPlacement place(DelegatedGraph& delegated, const frameworks::Delegate& delegate);

 private:
  void reject_obstacles();
  bool find_withheld_inputs(const frameworks::NodeList& partition);
  bool find_exchanged_non_tensors(const frameworks::NodeList& partition);
  bool find_more_obstacles(DelegatedGraph& delegated, const frameworks::SubgraphPlacement& placement);

  LiveGraph live_;
  frameworks::SubgraphPlan plan_;
  TakeTurn take_turn_;
};

}  // namespace nnemu
