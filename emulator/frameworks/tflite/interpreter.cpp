#include "emulator/frameworks/tflite/interpreter.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "emulator/frameworks/tflite/dynamic_tensors.h"
#include "emulator/frameworks/tflite/float16_weights.h"
#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_delegate.h"

namespace nnemu::frameworks {
namespace {

constexpr std::size_t kNnapiMaxPartitions = 3;

bool has_side_effects(const NodeContext& node) {
  const auto is_resource = [&](TensorIndex tensor) {
    return node.tensor(tensor).type == ElementType::kResource;
  };
  return node.is_builtin("IF") || node.is_builtin("WHILE") || node.is_builtin("CALL_ONCE") ||
         std::ranges::any_of(node.node().inputs, is_resource) ||
         std::ranges::any_of(node.node().outputs, is_resource);
}

PartitionLimits limits_of(const Delegate& delegate) {
  std::size_t default_max_partitions = kNnapiMaxPartitions;
  if (const auto* direct = std::get_if<DirectDelegate>(&delegate.kind)) {
    default_max_partitions =
        direct->support.rules != nullptr ? direct->support.rules->default_max_partitions : 0;
  }
  return {delegate.max_partitions.value_or(default_max_partitions), delegate.min_nodes};
}

GraphPlacement failed(PlacementFailure failure, SubgraphIndex subgraph, DelegateIndex delegate) {
  failure.subgraph = subgraph;
  failure.delegate = delegate;
  return {.failure = std::move(failure)};
}

}  // namespace

// Nodes with side effects keep their order, even if no tensor connects them.
SubgraphPlan initial_tflite_plan(const source::Subgraph& subgraph) {
  Dependencies dependencies = data_dependencies(subgraph);
  std::optional<NodeIndex> previous;
  std::vector<NodeList> units;
  for (const NodeIndex node : subgraph.nodes.indices()) {
    units.push_back({node});
    if (!has_side_effects({subgraph, node})) continue;
    if (previous) dependencies[node].push_back(*previous);
    previous = node;
  }
  return {subgraph, std::move(dependencies), FirstRun::kLikeFirstUnit, std::move(units)};
}

void apply_direct_delegate(SubgraphPlan& plan, const Delegate& delegate) {
  const NodeSupport& support = std::get<DirectDelegate>(delegate.kind).support;
  const PartitionLimits limits = limits_of(delegate);
  if (support.rules != nullptr && support.rules->reads_float16_weights) {
    Float16Weights weights(plan);
    weights.select([&](const NodeContext& node) { return check_support(support, node); });
    plan.enforce(limits);
    weights.bypass_unpackers();
  } else {
    for (const NodeIndex node : plan.wanted_nodes()) {
      if (const auto rejection = check_support(support, {plan.subgraph(), node}))
        plan.reject(node, *rejection);
    }
    plan.enforce(limits);
  }
  plan.claim();
}

Task<GraphPlacement> place_with_tflite(source::SharedGraph graph, std::vector<Delegate> delegates,
                                       Runtime& runtime) {
  IndexedVector<SubgraphIndex, SubgraphPlan> plans;
  plans.reserve(graph->subgraphs.size());
  for (const source::Subgraph& subgraph : graph->subgraphs) plans.push_back(initial_tflite_plan(subgraph));

  for (std::size_t turn = 0; turn < delegates.size(); ++turn) {
    const Delegate& delegate = delegates[turn];
    const auto index = static_cast<DelegateIndex>(turn);
    const PartitionLimits limits = limits_of(delegate);
    for (const SubgraphIndex subgraph : plans.indices()) {
      SubgraphPlan& plan = plans[subgraph];
      // Dynamic tensors do not depend on the delegate, so only the first turn looks for them.
      std::optional<PlacementFailure> failure =
          turn == 0 ? find_dynamic_tensor(plan.subgraph()) : std::nullopt;
      if (failure) co_return failed(*std::move(failure), subgraph, index);

      plan.begin_turn(index, delegate.name());
      if (std::holds_alternative<DirectDelegate>(delegate.kind)) {
        apply_direct_delegate(plan, delegate);
        continue;
      }
      failure = co_await apply_nnapi_delegate(*graph, plan, std::get<NnapiDelegate>(delegate.kind), limits,
                                              runtime);
      if (failure) co_return failed(*std::move(failure), subgraph, index);
    }
  }

  GraphPlacement placement;
  for (SubgraphPlan& plan : plans) placement.subgraphs.push_back(std::move(plan).finish());
  co_return placement;
}

}  // namespace nnemu::frameworks
