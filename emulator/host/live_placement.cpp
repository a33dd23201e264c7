#include "emulator/host/live_placement.h"

#include <algorithm>
#include <utility>

#include "runtime/core/format.h"

namespace nnemu {
namespace {

// Returns why the plug-in cannot pass the node's tensors to a device, or nothing if it can.
std::string tensor_obstacle(const source::Subgraph& subgraph, const source::Node& node) {
  for (const auto* list : {&node.arguments, &node.outputs}) {
    for (const source::TensorIndex index : *list) {
      if (index == source::kOmitted || subgraph.tensors[index].is_stored()) continue;
      const source::Tensor& tensor = subgraph.tensors[index];
      const OperandType carried = source::boundary_type(tensor, source::Target::kInternal);
      if (tensor.elements() != 0 && 8 * carried.element_bytes() != bits_of(tensor.type)) {
        return fmt::format("the plug-in cannot exchange the {} tensor '{}' with the framework",
                           name_of(tensor.type), tensor.name);
      }
    }
  }
  return {};
}

}  // namespace

LivePlacement::LivePlacement(LiveGraph live, frameworks::SubgraphPlan plan, TakeTurn take_turn)
    : live_(std::move(live)), plan_(std::move(plan)), take_turn_(take_turn) {
  const source::Subgraph& subgraph = live_.graph->main();
  for (const source::NodeIndex index : subgraph.nodes.indices()) {
    std::string& obstacle = live_.nodes[index].obstacle;
    if (obstacle.empty() && subgraph.nodes[index].runs())
      obstacle = tensor_obstacle(subgraph, subgraph.nodes[index]);
  }
}

frameworks::SubgraphPlacement LivePlacement::place(DelegatedGraph& delegated,
                                                   const frameworks::Delegate& delegate) {
  const frameworks::SubgraphPlan before = plan_;
  frameworks::SubgraphPlacement placement;
  // Rejecting a node changes the partitions, so placement is repeated until no new obstacle is found.
  do {
    plan_ = before;
    plan_.begin_turn(delegated.latest_delegate(), delegate.name());
    reject_obstacles();
    take_turn_(plan_, delegate);
    placement = frameworks::SubgraphPlan(plan_).finish();
  } while (find_more_obstacles(delegated, placement));
  return placement;
}

void LivePlacement::reject_obstacles() {
  using frameworks::Rejection;
  for (const source::NodeIndex index : live_.nodes.indices()) {
    const LiveNode& node = live_.nodes[index];
    if (!node.earlier_delegate.empty()) {
      plan_.reject(index, {Rejection::Reason::kEarlierDelegate,
                           fmt::format("{} took it first", node.earlier_delegate)});
    } else if (!node.obstacle.empty()) {
      plan_.reject(index, {Rejection::Reason::kRule, node.obstacle});
    }
  }
}

// Marks the nodes that would lack an input in this partition. Returns true if there are any.
bool LivePlacement::find_withheld_inputs(const frameworks::NodeList& partition) {
  const source::Subgraph& subgraph = live_.graph->main();
  bool found = false;
  for (const source::NodeIndex index : partition) {
    for (const source::TensorIndex tensor : live_.nodes[index].withheld_inputs) {
      const auto provides_it = [&](source::NodeIndex other) {
        return std::ranges::count(live_.nodes[other].withheld_inputs, tensor) == 0 &&
               std::ranges::count(subgraph.nodes[other].inputs, tensor) +
                       std::ranges::count(subgraph.nodes[other].outputs, tensor) >
                   0;
      };
      if (std::ranges::any_of(partition, provides_it)) continue;
      live_.nodes[index].obstacle = fmt::format(
          "its subgraphs read '{}', which this version of the framework does not pass to a plug-in",
          subgraph.tensors[tensor].name);
      found = true;
    }
  }
  return found;
}

// Marks the nodes that would pass such a value into or out of this partition. Returns true if there are any.
bool LivePlacement::find_exchanged_non_tensors(const frameworks::NodeList& partition) {
  const source::Subgraph& subgraph = live_.graph->main();
  const auto is_inside = [&](source::NodeIndex node) { return std::ranges::count(partition, node) > 0; };
  bool found = false;
  for (const source::TensorIndex tensor : live_.non_tensors) {
    const source::TensorUses& uses = subgraph.uses[tensor];
    frameworks::NodeList users(uses.readers.begin(), uses.readers.end());
    if (uses.writer) users.push_back(*uses.writer);
    if (uses.writer && !uses.is_output && std::ranges::all_of(users, is_inside)) continue;
    for (const source::NodeIndex user : users) {
      if (!is_inside(user)) continue;
      live_.nodes[user].obstacle = fmt::format(
          "the plug-in cannot exchange '{}' with the framework, because it is not a tensor of numbers",
          subgraph.tensors[tensor].name);
      found = true;
    }
  }
  return found;
}

// Marks the nodes of the latest delegate whose values nnemu cannot compute, so that they are left to the
// framework, unless that has no kernel for them either. Returns true if it marked any.
bool LivePlacement::find_more_obstacles(DelegatedGraph& delegated,
                                        const frameworks::SubgraphPlacement& placement) {
  bool found = false;
  for (const frameworks::Partition& partition : placement.partitions) {
    if (partition.delegate != delegated.latest_delegate()) continue;
    found |= find_withheld_inputs(partition.nodes);
    found |= find_exchanged_non_tensors(partition.nodes);
    for (const source::NodeIndex uncomputable : delegated.uncomputable_nodes(partition.nodes)) {
      if (!live_.nodes[uncomputable].has_cpu_kernel) continue;
      // The node may be outside the partition, if it computes a constant that the partition reads.
      const bool is_inside = std::ranges::count(partition.nodes, uncomputable) > 0;
      for (const source::NodeIndex node : is_inside ? frameworks::NodeList{uncomputable} : partition.nodes)
        live_.nodes[node].obstacle =
            "nnemu cannot compute the values of " + describe(live_.graph->main().nodes[uncomputable]);
      found = true;
    }
  }
  return found;
}

}  // namespace nnemu
