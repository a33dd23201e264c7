#include "emulator/models/lowering/analyse.h"

#include <algorithm>

#include "emulator/models/lowering/analyser.h"

namespace nnemu::source {
namespace {

void check_indices(const Subgraph& subgraph, const std::vector<TensorIndex>& list, bool may_omit) {
  for (const TensorIndex index : list) {
    if (subgraph.tensors.has(index) || (may_omit && index == kOmitted)) continue;
    invalid("tensor {} is used, but there are only {}", static_cast<std::int32_t>(index),
            subgraph.tensors.size());
  }
}

void check_subgraph_index(const Graph& graph, SubgraphIndex index) {
  if (graph.subgraphs.has(index)) return;
  invalid("subgraph {} is used, but there are only {}", static_cast<std::int32_t>(index),
          graph.subgraphs.size());
}

void check_node_indices(const Graph& graph, const Subgraph& subgraph, const Node& node) {
  try {
    for (const auto* list : {&node.inputs, &node.arguments, &node.outputs, &node.intermediates}) {
      check_indices(subgraph, *list, /*may_omit=*/true);
    }
    for (const SubgraphIndex called : node.subgraphs) check_subgraph_index(graph, called);
  } catch (const InvalidModel& error) {
    invalid("{}: {}", describe(node), error.what());
  }
}

void forget_analysis(Tensor& tensor) {
  if (tensor.origin == Origin::kDerived) tensor.origin = Origin::kRunTime;
  tensor.shape = tensor.given_shape.value_or(tensor.declared_shape.value_or(Dimensions{}));
  tensor.has_run_time_shape = false;
  tensor.folded = nullptr;
}

}  // namespace

void record_uses(Subgraph& subgraph) {
  subgraph.uses.assign(subgraph.tensors.size(), {});
  for (const NodeIndex index : subgraph.nodes.indices()) {
    for (const TensorIndex argument : subgraph.nodes[index].arguments) {
      if (argument == kOmitted) continue;
      std::vector<NodeIndex>& readers = subgraph.uses[argument].readers;
      if (readers.empty() || readers.back() != index) readers.push_back(index);
    }
    for (const TensorIndex output : subgraph.nodes[index].outputs) {
      if (output != kOmitted) subgraph.uses[output].writer = index;
    }
  }
  for (const TensorIndex output : subgraph.outputs) subgraph.uses[output].is_output = true;
}

void analyse(Graph& graph) {
  check_subgraph_index(graph, graph.entry);
  for (Subgraph& subgraph : graph.subgraphs) {
    check_indices(subgraph, subgraph.inputs, /*may_omit=*/false);
    check_indices(subgraph, subgraph.outputs, /*may_omit=*/false);
    for (const Node& node : subgraph.nodes) check_node_indices(graph, subgraph, node);
    record_uses(subgraph);
    std::ranges::for_each(subgraph.tensors, forget_analysis);
  }
  Values inputs;
  for (const TensorIndex index : graph.main().inputs) {
    inputs.push_back(placeholder_for(graph.main().tensors[index], Target::kInternal));
  }
  Analyser(graph).run(graph.entry, inputs, {});
}

std::optional<std::vector<double>> known_numbers(const Tensor& tensor) {
  if (!tensor.is_constant() || tensor.elements() > kMaxListLength) return std::nullopt;
  try {
    Budget budget(0);
    const Value value = unpack_constant(tensor, Target::kInternal, budget);
    if (value.constant && value.code() != kOpaque) return value.numbers();
  } catch (const InvalidModel&) {
    return std::nullopt;  // The error is reported if the tensor is ever lowered.
  }
  return std::nullopt;
}

}  // namespace nnemu::source
