#include "emulator/analysis/calibrate/logs/node_groups.h"

#include <algorithm>
#include <utility>

namespace nnemu::calibrate {

using source::NodeIndex;
using source::TensorIndex;

bool is_constant_node(const source::Subgraph& graph, NodeIndex node) {
  const std::vector<TensorIndex>& outputs = graph.nodes[node].outputs;
  return !outputs.empty() && std::ranges::all_of(outputs, [&](TensorIndex output) {
    return output == source::kOmitted || graph.tensors[output].is_constant();
  });
}

std::vector<NodeIndex> writers_of(const source::Subgraph& graph, NodeIndex node) {
  std::vector<NodeIndex> writers;
  for (const TensorIndex argument : graph.nodes[node].arguments) {
    if (argument == source::kOmitted || graph.tensors[argument].is_constant()) continue;
    if (const std::optional<NodeIndex> writer = graph.uses[argument].writer) writers.push_back(*writer);
  }
  return writers;
}

std::vector<NodeIndex> readers_of(const source::Subgraph& graph, NodeIndex node) {
  std::vector<NodeIndex> readers;
  for (const TensorIndex output : graph.nodes[node].outputs) {
    if (output == source::kOmitted) continue;
    readers.insert(readers.end(), graph.uses[output].readers.begin(), graph.uses[output].readers.end());
  }
  return readers;
}

NodeGroups::NodeGroups(const source::Subgraph& graph) : graph_(graph), kernel_of_(graph.nodes.size()) {
  for (const TensorIndex tensor : graph.tensors.indices()) {
    if (const std::optional<NodeIndex> writer = graph.uses[tensor].writer)
      writers_.emplace(graph.tensors[tensor].name, *writer);
  }
}

std::size_t NodeGroups::add_kernel(KernelTime kernel) {
  kernels_.push_back(std::move(kernel));
  return kernels_.size() - 1;
}

bool NodeGroups::is_pending(NodeIndex node) const {
  return !kernel_of_[node] && !is_constant_node(graph_, node);
}

std::vector<NodeIndex> NodeGroups::pending_nodes() const {
  std::vector<NodeIndex> nodes;
  for (const NodeIndex node : graph_.nodes.indices()) {
    if (is_pending(node)) nodes.push_back(node);
  }
  return nodes;
}

std::optional<NodeIndex> NodeGroups::writer_of(std::string_view tensor_name) const {
  const auto found = writers_.find(tensor_name);
  return found == writers_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<KernelTime> NodeGroups::finish() && {
  for (const NodeIndex node : graph_.nodes.indices()) {
    if (const std::optional<std::size_t> kernel = kernel_of_[node]) kernels_[*kernel].nodes.push_back(node);
  }
  return std::move(kernels_);
}

}  // namespace nnemu::calibrate
