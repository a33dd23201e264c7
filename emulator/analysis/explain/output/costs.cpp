#include "emulator/analysis/explain/output/costs.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "emulator/report/text/plans.h"
#include "emulator/report/text/table.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kClassRows = 6;

// A time that the scenario lists has no class and no terms.
std::string class_label(const PlacedOperation& node) {
  return node.terms.operator_class.empty() && node.time > Duration::zero() ? "listed"
                                                                           : node.terms.operator_class;
}

void add_duration(Duration& sum, Duration more) { sum = saturating_add(Time(sum), more).time_since_epoch(); }

TextTable costs_text_table(std::string title, std::string detail, const std::vector<CostRow>& rows) {
  using enum TextTable::Align;
  std::vector<TextTable::Column> columns = {{std::move(title)}, {"device"}, {"time", kRight}};
  for (const CostTerm& term : kCostTerms) columns.push_back({term.name, kRight});
  columns.push_back({std::move(detail)});
  TextTable table(std::move(columns));
  for (const CostRow& row : rows) {
    std::vector<TextTable::Cell> cells = {row.title, row.device, to_string(row.time)};
    for (const CostTerm& term : kCostTerms) cells.emplace_back(text_of(term, row.terms));
    cells.emplace_back(row.detail);
    table.add(std::move(cells));
  }
  return table;
}

std::string node_costs_part(const StreamExplanation& stream, const TextStyle& style) {
  const std::string table =
      costs_text_table("Costs in " + stream.name, "class", costs_by_node(stream)).render(style);
  return table.empty() ? "" : "\n" + table;
}

}  // namespace

std::vector<CostRow> costs_by_class(const StreamExplanation& stream) {
  const std::vector<PlacedOperation>& nodes = stream.placement.operations;
  std::map<std::pair<std::string, std::string_view>, std::vector<std::size_t>> groups;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (nodes[at].time > Duration::zero()) groups[{class_label(nodes[at]), nodes[at].device}].push_back(at);
  }
  std::vector<CostRow> rows;
  for (const auto& [key, members] : groups) {
    CostRow& row =
        rows.emplace_back(CostRow{key.first, std::string(device_label(key.second, stream.framework)),
                                  describe_operations(stream.placement, members)});
    for (const std::size_t at : members) {
      add_duration(row.time, nodes[at].time);
      for (const CostTerm& term : kCostTerms)
        add_duration(row.terms.*term.length, nodes[at].terms.*term.length);
    }
  }
  std::ranges::stable_sort(rows, std::greater(), &CostRow::time);
  return rows;
}

std::vector<CostRow> costs_by_node(const StreamExplanation& stream) {
  std::vector<CostRow> rows;
  rows.reserve(stream.placement.operations.size());
  for (const PlacedOperation& node : stream.placement.operations) {
    rows.push_back({fmt::format("{} {}", node.number, node.kind),
                    std::string(device_label(node.device, stream.framework)),
                    class_label(node) + (node.terms.fused ? ", fused" : ""), node.time, node.terms});
  }
  return rows;
}

std::string text_of(const CostTerm& term, const TimeTerms& terms) {
  const Duration length = terms.*term.length;
  if (length == Duration::zero()) return {};
  return (term.length == &TimeTerms::hidden ? "-" : "") + to_string(length);
}

std::string describe_class_costs(const StreamExplanation& stream, const TextStyle& style) {
  const auto is_fused = [](const PlacedOperation& node) { return node.terms.fused; };
  if (std::ranges::none_of(stream.placement.operations, is_fused)) return {};
  std::vector<CostRow> rows = costs_by_class(stream);
  // The terms leave no room for the operators' names.
  for (CostRow& row : rows) row.detail.clear();
  return costs_text_table("Costs by class", "", rows).render(style, kClassRows);
}

std::string describe_node_costs(const Explanation& explanation, const TextStyle& style) {
  std::string text;
  for (const StreamExplanation& stream : explanation.streams) {
    text += node_costs_part(stream, style);
    for (const StreamExplanation& stage : stream.stages) text += node_costs_part(stage, style);
  }
  return text;
}

}  // namespace nnemu
