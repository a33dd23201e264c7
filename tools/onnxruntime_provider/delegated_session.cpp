#include "tools/onnxruntime_provider/delegated_session.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "emulator/frameworks/onnxruntime/session.h"
#include "emulator/host/environment.h"
#include "emulator/models/onnx/write.h"
#include "runtime/core/format.h"

namespace nnemu::onnxruntime {
namespace {

constexpr std::string_view kCpuProvider = "CPUExecutionProvider";
constexpr const char* kFixDimensions = "Fix the open dimensions with add_free_dimension_override_by_name";

bool is_taken(const OfferedNode& node) { return !node.provider.empty(); }

// Up to at least 1.26, a fused node lacks the inputs that only the subgraphs of an If, Loop or Scan read.
// ONNX Runtime's pull request 28608 fixed that, and 1.28 is the first version that is sure to have it.
std::vector<source::TensorIndex> withheld_inputs_of(const source::onnx::NodeDescription& node,
                                                    const NamedGraph& graph) {
  constexpr int kFirstFixedVersion = 28;
  std::vector<source::TensorIndex> withheld;
  if (running_version >= kFirstFixedVersion) return withheld;
  for (const std::string_view name : names_read_by(node)) {
    if (std::ranges::count(node.inputs, name) > 0) continue;
    const auto found = graph.tensors.find(std::string(name));
    if (found != graph.tensors.end()) withheld.push_back(found->second);
  }
  return withheld;
}

}  // namespace

Status DelegatedSession::read_graph(const OrtGraph* graph, std::span<const OfferedNode> offered) {
  std::vector<std::uint32_t> other_providers_nodes;
  for (std::uint32_t number = 0; number < offered.size(); ++number) {
    if (is_taken(offered[number]) && offered[number].provider != kCpuProvider)
      other_providers_nodes.push_back(number);
  }
  model_ = std::make_shared<const LiveModel>(describe_model(graph), std::move(other_providers_nodes));
  placer_.reset();
  is_compiled_ = false;
  try {
    graph_ = std::make_shared<const NamedGraph>(model_->build_for_placement());
  } catch (const InputError& error) {
    if (!model_->has_open_dimensions()) throw;
    return op_failed("no node is delegated, because no size that nnemu tried suits the model. {}.\n{}",
                     kFixDimensions, error.what());
  }

  const source::Subgraph& main = graph_->graph->main();
  LiveGraph live{graph_->graph};
  for (const auto& [name, tensor] : graph_->tensors) {
    if (model_->is_other_than_numbers(name)) live.non_tensors.push_back(tensor);
  }
  std::ranges::sort(live.non_tensors);
  node_of_id_.clear();
  for (const source::NodeIndex index : main.nodes.indices()) {
    const std::uint32_t number = main.nodes[index].number;
    const OfferedNode& node = offered[number];
    node_of_id_[node.id] = index;
    live.nodes.add(
        {.earlier_delegate = node.provider,
         .withheld_inputs = withheld_inputs_of(model_->description().graph.nodes[number], *graph_)});
  }
  placer_.emplace(std::move(live), frameworks::initial_onnxruntime_plan(main),
                  frameworks::apply_direct_provider);
  if (delegated_) {
    delegated_->start_over(graph_->graph);
  } else {
    delegated_ = DelegatedGraph::create(host_, graph_->graph, Framework::kOnnxRuntime);
  }
  return {};
}

Result<std::vector<std::vector<const OrtNode*>>> DelegatedSession::offer(const std::string& provider,
                                                                         const DelegateOptions& options,
                                                                         const OrtGraph* graph) {
  std::vector<std::vector<const OrtNode*>> claimed;
  // The branches of an If and the body of a Loop go wherever that node goes.
  if (ask<const OrtNode*>(api->Graph_GetParentNode, graph) != nullptr) return claimed;
  const std::vector<OfferedNode> offered = offered_nodes(graph);
  // A model with functions is offered once before it is optimised, and nothing is taken then. It is also
  // offered again after the providers' turns, if a node that nobody took was expanded into others.
  if (providers_offered_.contains(provider)) {
    if (std::ranges::any_of(offered, is_taken)) return claimed;
    providers_offered_.clear();
  }
  const bool is_first = providers_offered_.empty();
  providers_offered_.insert(provider);
  if (is_first) NNEMU_TRY(read_graph(graph, offered));
  if (!placer_) return claimed;

  // Another provider may have had its turn between two of nnemu's.
  IndexedVector<source::NodeIndex, const OrtNode*> available(node_of_id_.size());
  for (const OfferedNode& node : offered) {
    if (!is_taken(node) && node_of_id_.contains(node.id)) available[node_of_id_[node.id]] = node.node;
  }
  for (const source::NodeIndex index : available.indices()) {
    std::string& earlier = placer_->node(index).earlier_delegate;
    if (available[index] == nullptr && earlier.empty()) earlier = "another provider";
  }

  NNEMU_TRY_VALUE(delegate, delegated_->add_delegate(options));
  support_ = std::get<frameworks::DirectDelegate>(delegate.kind).support;
  placement_ = placer_->place(*delegated_, delegate);
  for (const frameworks::Partition& partition : placement_.partitions) {
    if (partition.delegate != delegated_->latest_delegate()) continue;
    std::vector<const OrtNode*>& nodes = claimed.emplace_back();
    for (const source::NodeIndex index : partition.nodes) nodes.push_back(available[index]);
  }
  // ONNX Runtime asks a provider to compile only if it has claimed something.
  if (claimed.empty()) NNEMU_TRY(compile());
  return claimed;
}

Status DelegatedSession::compile() {
  Status status = delegated_->compile(placement_);
  is_compiled_ = status.ok();
  return status;
}

Result<DelegatedSession::Claim> DelegatedSession::find_claim(const OrtGraph* partition) {
  frameworks::NodeList nodes;
  for (const OfferedNode& node : offered_nodes(partition)) nodes.push_back(node_of_id_.at(node.id));
  DelegatedGraph::Partition* found = delegated_->find_partition(std::move(nodes));
  if (found == nullptr)
    return op_failed("ONNX Runtime cut the graph differently from nnemu; please report this bug");
  return Claim{*found, model_, graph_, support_};
}

Status DelegatedSession::begin_run() {
  if (!is_compiled_ || std::exchange(is_running_, true)) return {};
  seen_shapes_.clear();
  seen_values_.clear();
  input_shapes_.reset();
  if (model_->has_open_dimensions()) delegated_->set_timed_graph(nullptr);
  return delegated_->begin_inference();
}

void DelegatedSession::note_inputs(std::span<const PartitionInput> inputs) {
  if (delegated_->is_recorded()) {
    for (const PartitionInput& input : inputs) {
      if (std::ranges::count(graph_->graph->main().inputs, graph_->tensors.at(input.name)) > 0)
        seen_values_[input.name].assign(input.value.bytes.begin(), input.value.bytes.end());
    }
  }
  if (!model_->has_open_dimensions() || input_shapes_) return;
  for (const PartitionInput& input : inputs) seen_shapes_[input.name] = input.value.shape;
  input_shapes_ = model_->deduce_shapes(seen_shapes_);
  if (input_shapes_) time_cpu_nodes_for(*input_shapes_);
}

// Exporters sometimes give different dimensions the same name, so the deduced shapes are checked against
// those that were seen.
void DelegatedSession::time_cpu_nodes_for(const source::onnx::InputShapes& shapes) {
  if (!delegated_->has_cpu_nodes()) return;
  if (std::exchange(resized_for_, shapes.by_input) != shapes.by_input) {
    try {
      resized_ = std::make_shared<const NamedGraph>(model_->build(shapes));
    } catch (const InputError&) {
      resized_ = nullptr;
    }
  }
  const auto agrees = [&](const auto& seen) {
    const source::Tensor& tensor = resized_->graph->main().tensors[resized_->tensors.at(seen.first)];
    return tensor.has_run_time_shape || tensor.shape == seen.second;
  };
  if (resized_ && std::ranges::all_of(seen_shapes_, agrees)) {
    delegated_->set_timed_graph(resized_->graph);
  } else {
    input_shapes_.reset();
  }
}

void DelegatedSession::make_cpu_time_unknown() {
  if (!untimed_graph_) {
    print_notice(fmt::format(
        "the latency is unknown, because the provider cannot see the shapes that the CPU's nodes get. {}",
        kFixDimensions));
    const auto untimed = std::make_shared<source::Graph>(*graph_->graph);
    for (source::Node& node : untimed->subgraphs[untimed->entry].nodes)
      node.work.kind = source::WorkClass::kUnknown;
    untimed_graph_ = untimed;
  }
  delegated_->set_timed_graph(untimed_graph_);
}

Status DelegatedSession::end_run() {
  if (!std::exchange(is_running_, false)) return {};
  const bool is_complete = delegated_->is_in_inference() && delegated_->has_run_every_partition();
  if (is_complete && delegated_->has_cpu_nodes() && !delegated_->timed_graph()) make_cpu_time_unknown();
  // A run that failed before its shapes were seen cannot be recorded, but need not spoil the others.
  if (delegated_->is_recorded() && (is_complete || input_shapes_ || !model_->has_open_dimensions()))
    capture_run();
  return delegated_->end_inference();
}

void DelegatedSession::capture_run() {
  const std::vector<source::onnx::ValueDescription>& inputs = model_->description().graph.inputs;
  CapturedModel model{".onnx", [this] { return source::onnx::encode_description(model_->description()); }};
  if (input_shapes_) {
    FlowMapping shapes;
    for (const auto& [name, shape] : input_shapes_->by_input)
      shapes.add(yaml_string(name), shape_as_yaml(shape));
    model.model_keys.add("input_shapes", shapes.text());
  } else if (model_->has_open_dimensions()) {
    model.problem =
        fmt::format("the provider cannot see the shapes of the model's inputs. {}", kFixDimensions);
  }
  // A provider sees only the inputs that its partitions read.
  model.encode_inputs = [&] {
    std::vector<CapturedInput> values;
    for (const source::onnx::ValueDescription& input : inputs) {
      if (!seen_values_.contains(input.name)) return std::vector<std::string>();
      source::Tensor tensor = graph_->graph->main().tensors[graph_->tensors.at(input.name)];
      if (input_shapes_) tensor.shape = input_shapes_->by_input.at(input.name);
      values.push_back({std::move(tensor), seen_values_[input.name]});
    }
    return encode_graph_inputs(values);
  };
  delegated_->capture(std::move(model));
}

}  // namespace nnemu::onnxruntime
