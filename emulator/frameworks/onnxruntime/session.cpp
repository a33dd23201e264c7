#include "emulator/frameworks/onnxruntime/session.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "emulator/frameworks/nnapi_targets.h"
#include "emulator/frameworks/onnxruntime/functions.h"
#include "emulator/frameworks/onnxruntime/nnapi_provider.h"

namespace nnemu::frameworks {
namespace {

// ONNX Runtime itself has no limits, so there are only those that the scenario states.
PartitionLimits provider_limits(const Delegate& provider) {
  return {provider.max_partitions.value_or(0), provider.min_nodes};
}

// Returns the function operators that ONNX Runtime expands, because no provider takes them whole.
std::set<NodeIndex> unclaimed_functions(const source::Subgraph& subgraph,
                                        const std::vector<Delegate>& providers) {
  std::set<NodeIndex> nodes;
  for (const NodeIndex index : subgraph.nodes.indices()) {
    const auto claims_it = [&](const Delegate& provider) {
      const auto* direct = std::get_if<DirectDelegate>(&provider.kind);
      return direct != nullptr && direct->query_failure.ok() &&
             !check_support(direct->support, {subgraph, index});
    };
    if (is_expanded_if_unclaimed(subgraph.nodes[index]) && std::ranges::none_of(providers, claims_it))
      nodes.insert(index);
  }
  return nodes;
}

void take_turn(SubgraphPlan& plan, const Delegate& provider, const std::set<NodeIndex>& expanded) {
  const auto& direct = std::get<DirectDelegate>(provider.kind);
  if (!direct.query_failure.ok()) plan.reject_all(no_answer(direct.query_failure));
  for (const NodeIndex index : plan.wanted_nodes()) {
    const NodeContext node(plan.subgraph(), index);
    const std::optional<Rejection> rejection = check_support(direct.support, node);
    if (rejection && !(expanded.contains(index) && supports_function_body(direct.support, node)))
      plan.reject(index, *rejection);
  }
  plan.enforce(provider_limits(provider));
  plan.claim();
}

}  // namespace

// A unit takes the position of its head. Every merged node before the head feeds it, and every one after it
// reads only the unit's own results and constants, so the units stay in an order in which they can run.
SubgraphPlan initial_onnxruntime_plan(const source::Subgraph& subgraph) {
  IndexedVector<NodeIndex, NodeList> members(subgraph.nodes.size());
  for (const NodeIndex index : subgraph.nodes.indices()) {
    const source::Node& node = subgraph.nodes[index];
    if (node.role != source::Role::kFolded) members[node.runs() ? index : node.head].push_back(index);
  }
  std::vector<NodeList> units;
  for (NodeList& nodes : members) {
    if (!nodes.empty()) units.push_back(std::move(nodes));
  }

  Dependencies dependencies = data_dependencies(subgraph);
  const auto writes_constants = [&](NodeIndex index) {
    const source::Node& node = subgraph.nodes[index];
    return !node.runs() && subgraph.output(node) != nullptr && subgraph.output(node)->is_constant();
  };
  for (NodeList& earlier : dependencies) std::erase_if(earlier, writes_constants);
  return {subgraph, std::move(dependencies), FirstRun::kUnmarked, std::move(units)};
}

void apply_direct_provider(SubgraphPlan& plan, const Delegate& provider) {
  take_turn(plan, provider, unclaimed_functions(plan.subgraph(), {provider}));
}

Task<GraphPlacement> place_with_onnxruntime(source::SharedGraph graph, std::vector<Delegate> providers,
                                            Runtime& runtime) {
  SubgraphPlan plan = initial_onnxruntime_plan(graph->main());
  const std::set<NodeIndex> expanded = unclaimed_functions(graph->main(), providers);
  for (std::size_t turn = 0; turn < providers.size(); ++turn) {
    const Delegate& provider = providers[turn];
    plan.begin_turn(static_cast<DelegateIndex>(turn), provider.name());
    if (std::holds_alternative<DirectDelegate>(provider.kind)) {
      take_turn(plan, provider, expanded);
      continue;
    }
    const PartitionLimits limits = provider_limits(provider);
    std::optional<PlacementFailure> failure =
        co_await apply_nnapi_provider(graph, plan, std::get<NnapiDelegate>(provider.kind), limits, runtime);
    if (!failure) continue;
    failure->subgraph = graph->entry;
    failure->delegate = static_cast<DelegateIndex>(turn);
    co_return GraphPlacement{.failure = std::move(failure)};
  }
  GraphPlacement placement;
  placement.subgraphs.resize(graph->subgraphs.size());
  placement.subgraphs[graph->entry] = std::move(plan).finish();
  co_return placement;
}

}  // namespace nnemu::frameworks
