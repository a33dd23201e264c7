#include "tools/tflite_delegate/delegated_subgraph.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "emulator/frameworks/tflite/dynamic_tensors.h"
#include "emulator/frameworks/tflite/interpreter.h"
#include "emulator/host/environment.h"

namespace nnemu::tflite {
namespace {

using frameworks::Rejection;

// Returns why the plug-in cannot pass the node's tensors to a device, or nothing if it can.
std::string tensor_obstacle(const source::Subgraph& subgraph, const source::Node& node) {
  for (const auto* list : {&node.arguments, &node.outputs}) {
    for (const source::TensorIndex index : *list) {
      if (index == source::kOmitted || subgraph.tensors[index].is_stored()) continue;
      const source::Tensor& tensor = subgraph.tensors[index];
      if (tensor.has_run_time_shape)
        return fmt::format("the shape of '{}' is not known until the model runs", tensor.name);
      const OperandType carried = source::boundary_type(tensor, source::Target::kInternal);
      if (tensor.elements() != 0 && static_cast<double>(carried.bytes()) != tensor.bytes())
        return fmt::format("the plug-in cannot exchange the {} tensor '{}' with TFLite", name_of(tensor.type),
                           tensor.name);
    }
  }
  return {};
}

}  // namespace

DelegatedSubgraph::DelegatedSubgraph(ProgramHost& host, LiveGraph live)
    : live_(std::move(live)),
      plan_(frameworks::initial_tflite_plan(live_.graph->main())),
      graph_(DelegatedGraph::create(host, live_.graph, Framework::kTflite)) {
  const source::Subgraph& subgraph = live_.graph->main();
  for (const source::NodeIndex index : subgraph.nodes.indices()) {
    node_of_number_[subgraph.nodes[index].number] = index;
    std::string& obstacle = live_.nodes[index].obstacle;
    if (obstacle.empty()) obstacle = tensor_obstacle(subgraph, subgraph.nodes[index]);
  }
}

void DelegatedSubgraph::reject_obstacles(frameworks::SubgraphPlan& plan) const {
  for (const source::NodeIndex index : live_.nodes.indices()) {
    const LiveNode& node = live_.nodes[index];
    if (!node.earlier_delegate.empty()) {
      plan.reject(index, {Rejection::Reason::kEarlierDelegate,
                          fmt::format("it is a partition of {}", node.earlier_delegate)});
    } else if (!node.obstacle.empty()) {
      plan.reject(index, {Rejection::Reason::kRule, node.obstacle});
    }
  }
}

// Marks the nodes of the latest delegate whose values nnemu cannot compute, so that they are left to TFLite,
// unless TFLite has no kernel for them either. Returns true if it marked any.
bool DelegatedSubgraph::find_more_obstacles(const frameworks::SubgraphPlacement& placement) {
  bool found = false;
  for (const frameworks::Partition& partition : placement.partitions) {
    if (partition.delegate != graph_->latest_delegate()) continue;
    for (const source::NodeIndex culprit : graph_->uncomputable_nodes(partition.nodes)) {
      if (!live_.nodes[culprit].has_cpu_kernel) continue;
      // The node may be outside the partition, if it computes a constant that the partition reads.
      const bool is_inside = std::ranges::count(partition.nodes, culprit) > 0;
      for (const source::NodeIndex node : is_inside ? frameworks::NodeList{culprit} : partition.nodes)
        live_.nodes[node].obstacle =
            "nnemu cannot compute the values of " + describe(live_.graph->main().nodes[culprit]);
      found = true;
    }
  }
  return found;
}

Result<std::vector<std::uint32_t>> DelegatedSubgraph::apply(abi::Context& context,
                                                            const DelegateOptions& options) {
  NNEMU_TRY_VALUE(delegate, graph_->add_delegate(options));
  if (const auto failure = frameworks::find_dynamic_tensor(plan_.uses()))
    return graph_->report_failure(*failure);
  const frameworks::SubgraphPlan before = plan_;
  frameworks::SubgraphPlacement placement;
  // Rejecting a node changes the partitions, so placement is repeated until no new obstacle is found.
  do {
    plan_ = before;
    plan_.begin_turn(graph_->latest_delegate(), delegate.name());
    reject_obstacles(plan_);
    frameworks::apply_direct_delegate(plan_, delegate);
    placement = frameworks::SubgraphPlan(plan_).finish();
  } while (find_more_obstacles(placement));
  NNEMU_TRY(graph_->compile(placement));

  frameworks::NodeList claimed;
  plan_size_ = 0;
  for (const frameworks::Partition& partition : placement.partitions) {
    // TFLite's plan has one node for each delegated partition, and keeps all the other nodes.
    plan_size_ += partition.delegate ? 1 : partition.nodes.size();
    if (partition.delegate != graph_->latest_delegate()) continue;
    claimed.insert(claimed.end(), partition.nodes.begin(), partition.nodes.end());
    for (const std::string& node : graph_->find_partition(partition.nodes)->lowered.unsupported)
      print_notice(fmt::format("a partition is only timed, and writes zeros, because of {}", node));
  }
  const frameworks::RuleSet* rules = std::get<frameworks::DirectDelegate>(delegate.kind).support.rules;
  if (rules != nullptr && rules->reads_float16_weights) read_float16_weights_directly(context, claimed);

  std::vector<std::uint32_t> numbers;
  numbers.reserve(claimed.size());
  for (const source::NodeIndex node : claimed) numbers.push_back(live_.graph->main().nodes[node].number);
  return numbers;
}

// TFLite's GPU delegate points its nodes at the float16 constants, so that they do not wait for a DEQUANTIZE
// on the CPU. That changes how TFLite cuts the graph, so a device with those rules does the same. TFLite
// reverts the change when it removes a delegate.
void DelegatedSubgraph::read_float16_weights_directly(abi::Context& context,
                                                      const frameworks::NodeList& claimed) const {
  const source::Subgraph& subgraph = live_.graph->main();
  const std::set<source::NodeIndex> is_claimed(claimed.begin(), claimed.end());
  for (const source::NodeIndex index : claimed) {
    const source::Node& node = subgraph.nodes[index];
    for (std::size_t at = 0; at < node.inputs.size(); ++at) {
      if (node.inputs[at] == source::kOmitted) continue;
      const std::optional<source::NodeIndex> writer = subgraph.uses[node.inputs[at]].writer;
      if (!writer || is_claimed.contains(*writer) || subgraph.nodes[*writer].operator_name != "DEQUANTIZE")
        continue;
      const source::Tensor* weights = subgraph.input(subgraph.nodes[*writer], 0);
      if (weights == nullptr || !weights->is_stored() || weights->type != source::ElementType::kFloat16)
        continue;
      abi::elements_of(node_at(context, node.number).inputs)[at] =
          static_cast<std::int32_t>(subgraph.nodes[*writer].inputs[0]);
    }
  }
}

DelegatedGraph::Partition* DelegatedSubgraph::find_partition(const abi::IntArray* nodes) {
  frameworks::NodeList indices;
  for (const std::int32_t number : abi::elements_of(nodes)) indices.push_back(node_of_number_.at(number));
  return graph_->find_partition(std::move(indices));
}

}  // namespace nnemu::tflite
