#include "emulator/simulation/direct_access.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "emulator/simulation/devices/source_nodes.h"
#include "emulator/simulation/devices/support/support_answer.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/devices/values/result_cache.h"

namespace nnemu {
namespace {

// Returns a model that lists the entry subgraph's nodes, one operation for each. It is never compiled, so it
// has no operands. Its operations are of feature level 1, so that a device of any level is asked about every
// node.
SharedModel support_query_for(const source::SharedGraph& graph) {
  const auto model = std::make_shared<Model>();
  SourceNodes part{graph};
  for (const source::NodeIndex index : graph->main().nodes.indices()) {
    model->operations.push_back({.code = OperationCode::kCustom,
                                 .number = static_cast<std::uint32_t>(index),
                                 .name = part.node(index).operator_name});
    part.nodes.push_back(index);
  }
  part.node_of_operation = part.nodes;
  return with_source_nodes(model, std::move(part));
}

struct SupportQuery {
  std::size_t bytes() const { return model->operations.size() * sizeof(Operation); }

  SharedModel model;
};

// Worlds that ask about the same model object can share the answers.
SharedModel shared_support_query(const source::SharedGraph& graph, ResultCache* result_cache) {
  if (result_cache == nullptr) return support_query_for(graph);
  const ContentHash key = result_cache->identity_of(graph);
  const auto make = [&] { return std::make_shared<SupportQuery>(SupportQuery{support_query_for(graph)}); };
  return result_cache->find_or_compute<SupportQuery>({&key, 1}, make)->model;
}

}  // namespace

Task<Result<frameworks::DirectDelegate>> create_direct_delegate(Runtime& runtime, const Scenario& scenario,
                                                                DeviceIndex device, source::SharedGraph graph,
                                                                ClientIndex client,
                                                                ResultCache* result_cache) {
  const Result<Connection*> connection = runtime.connect_directly(device);
  if (!connection.ok()) co_return connection.status();
  const DeviceSpec& spec = scenario.device(device);
  frameworks::DirectDelegate delegate{spec.name, frameworks::node_support_of(spec.supports)};

  if (graph->main().nodes.empty()) co_return delegate;
  const SharedModel model = shared_support_query(graph, result_cache);
  const Origin origin{client};
  const Result<std::vector<bool>> answer = co_await (*connection)->supported_operations(model, origin);
  if (!answer.ok()) co_return answer.status();

  // The framework applies the rules itself, because that gives reasons and covers the other subgraphs.
  const SourceNodes& part = *source_nodes_of(model);
  const std::vector<bool> by_rules = support_answer(scenario, device, model, result_cache);
  for (const source::NodeIndex node : part.nodes) {
    const bool accepted = (*answer)[position(node)];
    if (accepted != by_rules[position(node)]) delegate.support.overrides[&part.node(node)] = accepted;
  }
  co_return delegate;
}

source::LoweredNodes lower_partition(const source::SharedGraph& graph,
                                     std::span<const source::NodeIndex> nodes, PartitionOptions options) {
  if (nodes.empty()) return {};
  source::LoweredNodes lowered = source::lower_nodes(
      graph, nodes, options.computes_values ? source::Target::kInternal : source::Target::kTimingOnly);
  if (!lowered.model) return lowered;
  if ((options.relaxed || graph->relaxed) && !lowered.model->relaxed) {
    const auto relaxed = std::make_shared<Model>(*lowered.model);
    relaxed->relaxed = true;
    lowered.model = relaxed;
  }
  SourceNodes part{
      graph, {nodes.begin(), nodes.end()}, lowered.node_of_operation, !lowered.unsupported.empty()};
  std::ranges::sort(part.nodes);
  lowered.model = with_source_nodes(std::move(lowered.model), std::move(part));
  return lowered;
}

Result<std::shared_ptr<Compilation>> create_direct_compilation(Runtime& runtime, DeviceIndex device,
                                                               SharedModel model, ClientIndex client) {
  NNEMU_TRY_VALUE(connection, runtime.connect_directly(device));
  auto compilation =
      std::make_shared<Compilation>(runtime, std::move(model), client, std::vector{connection});
  compilation->skip_partitioning();
  return compilation;
}

CacheSettings cache_for_partition(CacheSettings model_cache, std::span<const source::NodeIndex> nodes) {
  std::uint64_t start = 0;
  std::memcpy(&start, model_cache.token.data(), sizeof start);
  start ^= static_cast<std::uint64_t>(hash_of(std::as_bytes(nodes)));
  std::memcpy(model_cache.token.data(), &start, sizeof start);
  return model_cache;
}

}  // namespace nnemu
