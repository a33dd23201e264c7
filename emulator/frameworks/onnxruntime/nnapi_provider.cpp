#include "emulator/frameworks/onnxruntime/nnapi_provider.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "emulator/frameworks/nnapi_targets.h"
#include "emulator/models/graph/errors.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace {

// Post-processing is many small nodes, so the provider leaves all of it to the CPU.
void reject_after_box_selection(SubgraphPlan& plan) {
  const source::Subgraph& subgraph = plan.subgraph();
  IndexedVector<NodeIndex, std::optional<NodeIndex>> selection_before(subgraph.nodes.size());
  for (const NodeIndex index : subgraph.nodes.indices()) {
    std::optional<NodeIndex>& selection = selection_before[index];
    for (const NodeIndex earlier : plan.dependencies()[index]) {
      if (!selection) selection = selection_before[earlier];
    }
    if (selection && subgraph.nodes[index].runs()) {
      plan.reject(index, {.reason = Rejection::Reason::kRule,
                          .text = "the NNAPI provider takes nothing that depends on a NonMaxSuppression",
                          .caused_by = selection});
    }
    if (subgraph.nodes[index].operator_name == "NonMaxSuppression") selection = index;
  }
}

// Returns why a partition is not worth a call of NNAPI, if it is not.
std::optional<std::string> why_too_trivial(const source::Subgraph& subgraph, const NodeList& partition) {
  std::vector<const source::Node*> running;
  bool has_inputs = false;
  for (const NodeIndex index : partition) {
    const source::Node& node = subgraph.nodes[index];
    if (node.runs()) running.push_back(&node);
    has_inputs |= std::ranges::any_of(node.arguments, [&](TensorIndex tensor) {
      return tensor != source::kOmitted && !subgraph.tensors[tensor].is_constant();
    });
  }
  if (!has_inputs) return "the NNAPI provider drops a partition whose inputs are all constants";
  const std::string& name = running.front()->operator_name;
  if (running.size() > 1 || (name != "Reshape" && name != "Flatten" && name != "Identity"))
    return std::nullopt;
  return fmt::format("the NNAPI provider drops a partition that is only one {}", name);
}

void select_nodes(SubgraphPlan& plan, FeatureLevel level, PartitionLimits limits) {
  reject_after_box_selection(plan);
  for (const NodeIndex index : plan.wanted_nodes()) {
    const NodeContext node(plan.subgraph(), index);
    if (!node.node().runs()) continue;
    if (const std::optional<Rejection> rejection = check_nnapi_provider_rules(node, level))
      plan.reject(index, *rejection);
  }
  for (const NodeList& partition : plan.preview()) {
    const std::optional<std::string> reason = why_too_trivial(plan.subgraph(), partition);
    if (!reason) continue;
    for (const NodeIndex index : partition) plan.reject(index, {Rejection::Reason::kRule, *reason});
  }
  plan.enforce(limits);
}

// If the provider names its targets, NNAPI cannot give their work to its own CPU device.
Task<std::optional<PlacementFailure>> check_targets(const source::Subgraph& subgraph, const NnapiModel& built,
                                                    const NnapiTargets& targets, Runtime& runtime) {
  if (!built.model || targets.may_use_cpu) co_return std::nullopt;
  Status failure = targets.connect_failure;
  const std::vector<bool> supported =
      co_await runtime.supported_operations(built.model, targets.devices, &failure);
  for (const Operation& operation : built.model->operations) {
    if (operation.is_auxiliary || supported[operation.number]) continue;
    const NodeIndex node = built.node_of_operation[operation.number];
    co_return PlacementFailure{
        PlacementFailure::Cause::kUnsupportedOperation,
        fmt::format("the NNAPI provider takes {}, and then {}", describe(subgraph.nodes[node]),
                    failure.ok() ? fmt::format("none of its targets supports the operation {}",
                                               name_of(operation.code))
                                 : no_answer(failure).text),
        "Remove `accelerator` and `cpu_disabled`, so that NNAPI can run it on nnapi-reference.", node};
  }
  co_return std::nullopt;
}

// `translator` is created on first use, because that copies the graph.
std::optional<PlacementFailure> translate(const source::Graph& graph,
                                          std::optional<NnapiTranslator>& translator,
                                          const NnapiTargets& targets, const TranslationCache& translations,
                                          Partition& partition) {
  const auto make = [&] {
    if (!translator) translator.emplace(graph);
    NnapiModel built = translator->translate(partition.nodes);
    built.targets = targets.indices();
    return std::make_shared<const NnapiModel>(std::move(built));
  };
  std::vector<std::size_t> key{targets.devices.size()};
  for (const DeviceIndex target : targets.indices()) key.push_back(position(target));
  for (const NodeIndex node : partition.nodes) key.push_back(position(node));
  try {
    partition.nnapi = translations ? translations(key, make) : make();
    return std::nullopt;
  } catch (const source::Unsupported& error) {
    return PlacementFailure{
        PlacementFailure::Cause::kInvalidNnapiModel,
        fmt::format("the NNAPI provider takes a node and then cannot build it: {}", error.what()),
        "Leave `nnapi` out of the delegates."};
  }
}

}  // namespace

Task<std::optional<PlacementFailure>> apply_nnapi_provider(source::SharedGraph graph, SubgraphPlan& plan,
                                                           const NnapiDelegate& options,
                                                           PartitionLimits limits, Runtime& runtime) {
  const NnapiTargets targets = choose_nnapi_targets(options, runtime);
  if (targets.unknown_accelerator) co_return targets.unknown_accelerator;
  if (const std::optional<Rejection> rejection = targets.lack_of_devices()) plan.reject_all(*rejection);
  select_nodes(plan, targets.highest, limits);

  const std::vector<Partition*> partitions = plan.claim();
  if (partitions.empty()) co_return std::nullopt;
  std::optional<NnapiTranslator> translator;
  for (Partition* partition : partitions) {
    std::optional<PlacementFailure> failure =
        translate(*graph, translator, targets, options.translations, *partition);
    if (failure) co_return failure;
    failure = co_await check_targets(plan.subgraph(), *partition->nnapi, targets, runtime);
    if (failure) co_return failure;
  }
  co_return std::nullopt;
}

}  // namespace nnemu::frameworks
