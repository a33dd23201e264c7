#include "emulator/report/html/graph.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "emulator/report/text/plans.h"

namespace nnemu::html {
namespace {

// A model with more operations than this has several of them in each box.
constexpr std::size_t kMaxUnfolded = 400;
// Operations that would need more boxes than this are not drawn.
constexpr std::size_t kMaxNodes = 1'200;
constexpr std::size_t kMaxExclusions = 100;

// A box in the graph. In a large model it holds several consecutive operations of one step and one exclusion.
struct GraphNode {
  std::vector<std::size_t> operations;
  std::size_t step = 0;
  std::size_t exclusion = 0;  // Exclusions are numbered from 1, and 0 means none.
};

// Returns the nodes in plan order.
std::vector<GraphNode> nodes_of(const PlacementReport& placement) {
  const std::vector<PlacedOperation>& operations = placement.operations;
  std::vector<std::size_t> exclusion_of(operations.size());
  // This runs backwards, so that an operation in several exclusions ends up with the first of them.
  for (std::size_t exclusion = placement.exclusions.size(); exclusion > 0; --exclusion) {
    for (const std::size_t operation : placement.exclusions[exclusion - 1].operations)
      exclusion_of[operation] = exclusion;
  }
  std::vector<std::size_t> order(operations.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) { return operations[at].step; });

  const std::size_t max_in_node = (operations.size() + kMaxUnfolded - 1) / kMaxUnfolded;
  std::vector<GraphNode> nodes;
  for (const std::size_t at : order) {
    const bool joins = !nodes.empty() && nodes.back().operations.size() < max_in_node &&
                       nodes.back().step == operations[at].step && nodes.back().exclusion == exclusion_of[at];
    if (!joins && nodes.size() == kMaxNodes) break;
    if (!joins) nodes.push_back({.step = operations[at].step, .exclusion = exclusion_of[at]});
    nodes.back().operations.push_back(at);
  }
  return nodes;
}

void write_node(JsonWriter& json, const PlacementReport& placement, const GraphNode& node,
                std::span<const std::size_t> node_of) {
  const PlacedOperation& first = placement.operations[node.operations.front()];
  Duration time{};
  std::set<std::size_t> sources;
  for (const std::size_t at : node.operations) {
    time += placement.operations[at].time;
    for (const std::size_t source : placement.operations[at].reads_from) {
      if (node_of[source] < node_of[at]) sources.insert(node_of[source]);
    }
  }
  const bool single = node.operations.size() == 1;
  json.field("kind", single ? first.kind : describe_operations(placement, node.operations));
  json.field("count", node.operations.size());
  json.field("number", first.number);
  if (single && !first.name.empty()) json.field("name", first.name);
  json.field("device", first.device);
  json.field("step", node.step);
  json.field("time", time);
  json.key("from").list(sources);
  if (node.exclusion == 0) return;
  // The page's scripts call an exclusion a cut.
  json.field("cut", node.exclusion);
  json.field("reason", first.reason);
}

void write_exclusion(JsonWriter& json, const PlacementReport& placement, const Exclusion& exclusion) {
  json.field("operations", describe_operations(placement, exclusion.operations));
  json.field("device", exclusion.device);
  json.field("reason", exclusion.reason);
  json.field("time", exclusion.time);
}

std::string graph_json(const PlacementReport& placement) {
  const std::vector<GraphNode> nodes = nodes_of(placement);
  std::vector<std::size_t> node_of(placement.operations.size(), nodes.size());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    for (const std::size_t operation : nodes[at].operations) node_of[operation] = at;
  }
  JsonWriter json;
  json.object([&] {
    json.field("operationCount", placement.operations.size());
    json.field("stepCount", placement.steps.size());
    json.field("cutCount", placement.exclusions.size());
    json.key("nodes").list(nodes, [&](const GraphNode& node) {
      json.object([&] { write_node(json, placement, node, node_of); });
    });
    json.key("cuts").list(
        std::span(placement.exclusions).first(std::min(placement.exclusions.size(), kMaxExclusions)),
        [&](const Exclusion& exclusion) {
          json.object([&] { write_exclusion(json, placement, exclusion); });
        });
  });
  return std::string(json.text());
}

}  // namespace

void add_graphs(Page& page, std::span<const NamedPlacement> placements) {
  struct SharedGraph {
    std::string json;
    std::vector<std::string_view> streams;
  };
  std::vector<SharedGraph> graphs;
  for (const auto& [stream, placement] : placements) {
    if (placement->operations.empty()) continue;
    std::string json = graph_json(*placement);
    auto same = std::ranges::find(graphs, json, &SharedGraph::json);
    if (same == graphs.end()) same = graphs.insert(same, {std::move(json)});
    same->streams.push_back(stream);
  }
  if (graphs.empty()) return;
  page.add("graphs", [&](JsonWriter& json) {
    json.key("graphs").list(graphs, [&](const SharedGraph& graph) {
      json.object([&] {
        json.key("streams").list(graph.streams);
        json.key("graph").literal(graph.json);
      });
    });
  });
}

}  // namespace nnemu::html
