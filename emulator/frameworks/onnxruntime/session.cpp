#include "emulator/frameworks/onnxruntime/session.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace nnemu::frameworks {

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

  TensorUses uses(subgraph);
  Dependencies dependencies = uses.data_dependencies();
  const auto writes_constants = [&](NodeIndex index) {
    const source::Node& node = subgraph.nodes[index];
    return !node.runs() && subgraph.output(node) != nullptr && subgraph.output(node)->is_constant();
  };
  for (NodeList& earlier : dependencies) std::erase_if(earlier, writes_constants);
  return {std::move(uses), std::move(dependencies), FirstRun::kUnmarked, std::move(units)};
}

void apply_direct_provider(SubgraphPlan& plan, const Delegate& provider) {
  const NodeSupport& support = std::get<DirectDelegate>(provider.kind).support;
  for (const NodeIndex index : plan.wanted_nodes()) {
    const NodeContext node(plan.uses(), index);
    if (!node.node().runs()) continue;
    if (const auto rejection = check_support(support, node)) plan.reject(index, *rejection);
  }
  plan.enforce({provider.max_partitions.value_or(0), provider.min_nodes});
  plan.claim();
}

}  // namespace nnemu::frameworks
