#include "emulator/report/html/graph.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "emulator/analysis/explain/explain.h"

namespace nnemu::html {
namespace {

constexpr std::size_t kMaxUnfolded = 400;
constexpr std::size_t kMaxNodes = 1'200;
constexpr std::size_t kMaxCuts = 100;

// An operation, or in a large model a few neighbours in one step and one cut.
struct GraphNode {
  std::vector<std::size_t> operations;
  std::size_t step = 0;
  std::size_t cut = 0;  // From 1; 0 for none.
};

// In plan order.
std::vector<GraphNode> nodes_of(const PlacementReport& placement) {
  const std::vector<PlacedOperation>& operations = placement.operations;
  std::vector<std::size_t> cut_of(operations.size());
  for (std::size_t cut = placement.cuts.size(); cut > 0; --cut) {
    for (const std::size_t operation : placement.cuts[cut - 1].operations) cut_of[operation] = cut;
  }
  std::vector<std::size_t> order(operations.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) { return operations[at].step; });

  const std::size_t max_in_node = (operations.size() + kMaxUnfolded - 1) / kMaxUnfolded;
  std::vector<GraphNode> nodes;
  for (const std::size_t at : order) {
    const bool joins = !nodes.empty() && nodes.back().operations.size() < max_in_node &&
                       nodes.back().step == operations[at].step && nodes.back().cut == cut_of[at];
    if (!joins && nodes.size() == kMaxNodes) break;
    if (!joins) nodes.push_back({.step = operations[at].step, .cut = cut_of[at]});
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
  if (node.cut == 0) return;
  json.field("cut", node.cut);
  json.field("reason", first.reason);
}

void write_cut(JsonWriter& json, const PlacementReport& placement, const Cut& cut) {
  json.field("operations", describe_operations(placement, cut.operations));
  json.field("device", cut.device);
  json.field("reason", cut.reason);
  json.field("time", cut.time);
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
    json.field("cutCount", placement.cuts.size());
    json.key("nodes").list(nodes, [&](const GraphNode& node) {
      json.object([&] { write_node(json, placement, node, node_of); });
    });
    json.key("cuts").list(std::span(placement.cuts).first(std::min(placement.cuts.size(), kMaxCuts)),
                          [&](const Cut& cut) { json.object([&] { write_cut(json, placement, cut); }); });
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
