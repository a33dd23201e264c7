#include "tools/tflite_delegate/delegated_subgraph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "emulator/frameworks/tflite/dynamic_tensors.h"
#include "emulator/frameworks/tflite/interpreter.h"
#include "emulator/host/environment.h"
#include "runtime/core/format.h"

namespace nnemu::tflite {

DelegatedSubgraph::DelegatedSubgraph(ProgramHost& host, const abi::Context& context, const LiveGraph& live)
    : placement_(live, frameworks::initial_tflite_plan(live.graph->main()),
                 frameworks::apply_direct_delegate),
      graph_(DelegatedGraph::create(host, live.graph, Framework::kTflite)) {
  const source::Subgraph& subgraph = live.graph->main();
  for (const source::NodeIndex index : subgraph.nodes.indices()) {
    const source::Node& node = subgraph.nodes[index];
    node_of_number_[node.number] = index;
    // TFLite allocates a delegate's outputs before it runs.
    for (const source::TensorIndex output : node.outputs) {
      if (output == source::kOmitted || !subgraph.tensors[output].has_run_time_shape) continue;
      placement_.node(index).obstacle =
          fmt::format("the shape of '{}' is not known until the model runs", subgraph.tensors[output].name);
    }
  }
  if (graph_->is_recorded()) capture_.emplace(context);
}

Result<std::vector<std::uint32_t>> DelegatedSubgraph::apply(abi::Context& context,
                                                            const DelegateOptions& options) {
  NNEMU_TRY_VALUE(delegate, graph_->add_delegate(options));
  if (const auto failure = frameworks::find_dynamic_tensor(placement_.graph()->main()))
    return graph_->report_failure(*failure);
  const frameworks::SubgraphPlacement placement = placement_.place(*graph_, delegate);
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

  // TFLite will run a graph that has no partitions without calling the plug-in again.
  if (capture_ &&
      std::ranges::none_of(placement.partitions, [](const auto& part) { return part.delegate.has_value(); }))
    capture_->add_to(*graph_, context, InterpreterCapture::Inputs::kUnwritten);

  std::vector<std::uint32_t> numbers;
  numbers.reserve(claimed.size());
  for (const source::NodeIndex node : claimed)
    numbers.push_back(placement_.graph()->main().nodes[node].number);
  return numbers;
}

// TFLite's GPU delegate points its nodes at the float16 constants, so that they do not wait for a DEQUANTIZE
// on the CPU. That changes how TFLite cuts the graph, so a device with those rules does the same. TFLite
// reverts the change when it removes a delegate.
void DelegatedSubgraph::read_float16_weights_directly(abi::Context& context,
                                                      const frameworks::NodeList& claimed) const {
  const source::Subgraph& subgraph = placement_.graph()->main();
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

void DelegatedSubgraph::update_shapes(const abi::Context& context) {
  const source::Graph& timed = *graph_->timed_graph();
  const auto is_resized = [&](source::TensorIndex input) {
    return shape_of(context.tensors[position(input)]) != timed.main().tensors[input].shape;
  };
  if (std::ranges::any_of(timed.main().inputs, is_resized))
    graph_->set_timed_graph(with_current_shapes(timed, context));
}

Status DelegatedSubgraph::begin_inference(const abi::Context& context) {
  NNEMU_TRY(graph_->begin_inference());
  if (capture_) capture_->add_to(*graph_, context, InterpreterCapture::Inputs::kWritten);
  return {};
}

}  // namespace nnemu::tflite
