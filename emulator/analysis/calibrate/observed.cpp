#include "emulator/analysis/calibrate/observed.h"

#include <fmt/ranges.h>

#include <Eigen/QR>
#include <algorithm>
#include <limits>
#include <set>
#include <string_view>

#include "emulator/analysis/calibrate/logs/delegation.h"
#include "emulator/scenario/operation_pattern.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

// A further term must reduce the squared error to this fraction, so that it does not merely fit noise.
constexpr double kWorthATerm = 0.7;
constexpr double kLargestSpread = 1;

std::vector<const source::Node*> nodes_on_device(const Measurement& row) {
  const source::Subgraph& graph = row.graph->main();
  std::vector<const source::Node*> nodes;
  for (const source::NodeIndex node : graph.nodes.indices()) {
    if (!row.delegation || !std::ranges::binary_search(row.delegation->cpu_nodes, node))
      nodes.push_back(&graph.nodes[node]);
  }
  return nodes;
}

// Minimises the relative errors. It tries the simplest forms first, and only those with fewer terms than
// rows.
std::optional<StartUpTerms> fit_start_up(std::span<const Measurement> rows) {
  std::vector<Eigen::RowVector3d> amounts;
  for (const Measurement& row : rows) {
    const double time = row.start_up.value_or(0);
    if (!row.is_fitted() || time <= 0) continue;
    Eigen::RowVector3d amount(row.delegation ? static_cast<double>(row.delegation->partitions) : 1, 0, 0);
    for (const source::Node* node : nodes_on_device(row))
      amount += Eigen::RowVector3d(0, 1, node->work.weight_bytes);
    amounts.emplace_back(amount / time);
  }
  if (amounts.empty()) return std::nullopt;

  const auto count = static_cast<Eigen::Index>(amounts.size());
  Eigen::Vector3d best = Eigen::Vector3d::Zero();
  double least_error = std::numeric_limits<double>::infinity();
  for (const Eigen::RowVector3d& used :
       {Eigen::RowVector3d(1, 0, 0), Eigen::RowVector3d(0, 1, 0), Eigen::RowVector3d(1, 1, 0),
        Eigen::RowVector3d(1, 0, 1), Eigen::RowVector3d(0, 1, 1), Eigen::RowVector3d(1, 1, 1)}) {
    if (!best.isZero(0) && used.sum() >= static_cast<double>(count)) break;
    Eigen::MatrixXd design(count, 3);
    for (Eigen::Index at = 0; at < count; ++at)
      design.row(at) = amounts[static_cast<std::size_t>(at)].cwiseProduct(used);
    const Eigen::Vector3d terms = design.colPivHouseholderQr().solve(Eigen::VectorXd::Ones(count));
    const double error = (design * terms - Eigen::VectorXd::Ones(count)).squaredNorm();
    if (terms.minCoeff() < 0 || error >= kWorthATerm * least_error) continue;
    best = terms;
    least_error = error;
  }
  return StartUpTerms{best[0], best[1], best[2]};
}

std::optional<double> median_spread(std::span<const Measurement> rows) {
  std::vector<double> spreads;
  for (const Measurement& row : rows) {
    if (row.is_fitted() && row.spread) spreads.push_back(*row.spread);
  }
  if (spreads.empty()) return std::nullopt;
  std::ranges::sort(spreads);
  return std::min(spreads[(spreads.size() - 1) / 2], kLargestSpread);
}

// A device supports no custom operator unless its profile lists it, so those need no exception.
std::vector<std::string> unsupported_operators(std::span<const Measurement> rows) {
  std::set<std::string> refused;
  std::set<std::string_view> omitted;
  for (const Measurement& row : rows) {
    if (row.held_out) continue;
    if (row.delegation)
      refused.insert(row.delegation->unsupported.begin(), row.delegation->unsupported.end());
    for (const source::Node& node : row.graph->main().nodes) {
      if (node.is_custom) omitted.insert(node.operator_name);
    }
    if (!row.is_fitted()) continue;
    for (const source::Node* node : nodes_on_device(row)) omitted.insert(node->operator_name);
  }
  std::erase_if(refused, [&](const std::string& name) { return omitted.contains(name); });
  return {refused.begin(), refused.end()};
}

}  // namespace

Observed observe(std::span<const Measurement> rows) {
  Observed observed{fit_start_up(rows), median_spread(rows), unsupported_operators(rows)};
  observed.has_own_delegate = std::ranges::any_of(rows, [](const Measurement& row) {
    return row.delegation && kind_of_delegate(row.delegation->delegate) != DelegateKind::kNnapi;
  });
  // A driver sees only NNAPI's operations, and the NNAPI delegate keeps every other operator from it anyway.
  if (!observed.has_own_delegate)
    std::erase_if(observed.unsupported, [](const std::string& name) { return !OperatorName(name).code(); });
  return observed;
}

std::string device_lines(const Observed& observed) {
  std::string text = observed.has_own_delegate ? "access: direct\n" : "";
  std::vector<std::string> names;
  names.reserve(observed.unsupported.size());
  for (const std::string& name : observed.unsupported) names.push_back(yaml_string(name));
  if (!names.empty()) text += fmt::format("supports: {{except: [{}]}}\n", fmt::join(names, ", "));
  return text;
}

std::string latency_lines(const Observed& observed) {
  std::string text;
  if (const std::optional<StartUpTerms>& terms = observed.start_up) {
    text += fmt::format("  prepare: {:.4g}ms\n  prepare_per_operation: {:.4g}us\n", terms->fixed / 1e6,
                        terms->per_node / 1e3);
    // The highest rate that a profile allows stands for no cost, and replaces the rate of a starting profile.
    text += fmt::format("  prepare_weights: {:.4g} MB/s\n", 1e3 / std::max(terms->per_weight_byte, 1e-9));
  }
  if (observed.spread) text += fmt::format("  spread: {:.2f}%\n", 100 * *observed.spread);
  return text;
}

}  // namespace nnemu::calibrate
