#include "emulator/analysis/calibrate/logs/delegation.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "emulator/analysis/calibrate/logs/node_groups.h"
#include "emulator/base/text.h"
#include "emulator/frameworks/node_context.h"
#include "emulator/frameworks/partitioner.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

using source::NodeIndex;
using NodeFlags = IndexedVector<NodeIndex, bool>;

// Combines the lines about the accelerator. An app's log may have lines about its other models too, so those
// with the model's own number of nodes are preferred.
std::optional<DelegateReport> merged_report(std::vector<DelegateReport> reports, std::size_t node_count,
                                            const std::string& file) {
  const auto is_own = [&](const DelegateReport& report) { return report.total_nodes == node_count; };
  std::erase_if(reports, [](const DelegateReport& report) {
    return kind_of_delegate(report.delegate) == DelegateKind::kCpu;
  });
  std::ranges::stable_partition(reports, [](const DelegateReport& report) { return report.nodes > 0U; });
  std::ranges::stable_partition(reports, is_own);
  if (reports.empty()) return std::nullopt;

  DelegateReport merged = reports.front();
  for (const DelegateReport& report : reports) {
    const DelegateKind kind = kind_of_delegate(report.delegate);
    // benchmark_model calls every delegate that it loads from a library EXTERNAL.
    if (kind != kind_of_delegate(merged.delegate) && report.delegate != "EXTERNAL") {
      if (report.nodes.value_or(0) == 0 || merged.nodes.value_or(0) == 0 ||
          merged.nodes == merged.total_nodes)
        continue;
      throw InputError({file},
                       fmt::format("both {} and {} ran parts of the model", in_quotes(merged.delegate),
                                   in_quotes(report.delegate)),
                       "Measure it with one accelerator's delegate at a time.");
    }
    if (report.total_nodes && merged.total_nodes && report.total_nodes != merged.total_nodes) continue;
    if (!merged.nodes) merged.nodes = report.nodes;
    if (!merged.total_nodes) merged.total_nodes = report.total_nodes;
    // A later line gives the partitions that were kept, where an earlier one may count those that were found.
    if (report.partitions) merged.partitions = report.partitions;
    merged.is_whole |= report.is_whole;
    merged.is_partial |= report.is_partial;
    merged.is_prefix |= report.is_prefix;
  }
  return merged;
}

// Returns the partitions that the delegate would form without the refused operators, the largest first.
std::vector<frameworks::Run> partitions_without(const source::Subgraph& graph,
                                                const std::vector<std::string>& refused) {
  std::vector<frameworks::Unit> units;
  for (const NodeIndex node : graph.nodes.indices()) {
    const bool is_refused = std::ranges::binary_search(refused, graph.nodes[node].operator_name);
    units.push_back({.nodes = {node}, .is_marked = !is_refused || is_constant_node(graph, node)});
  }
  std::vector<frameworks::Run> runs = frameworks::cut_into_runs(units, frameworks::data_dependencies(graph),
                                                                frameworks::FirstRun::kLikeFirstUnit);
  std::erase_if(runs, [](const frameworks::Run& run) { return !run.is_marked; });
  std::ranges::stable_sort(runs, std::greater(), [](const frameworks::Run& run) { return run.units.size(); });
  return runs;
}

// A delegate keeps its largest partitions, so this takes them until they have the number of nodes that the
// log gives. That number may or may not count the nodes that only unpack float16 weights.
void deduce_cpu_nodes(const DelegateReport& report, const source::Subgraph& graph, Delegation& delegation) {
  NodeFlags is_delegated(graph.nodes.size());
  std::size_t taken = 0;
  std::size_t constants = 0;
  std::size_t partitions = 0;
  const auto agrees = [&] { return report.nodes == taken || report.nodes == taken - constants; };
  if (report.is_prefix) {
    taken = std::min(report.nodes.value_or(0), graph.nodes.size());
    std::fill_n(is_delegated.begin(), taken, true);
    partitions = 1;
  } else {
    for (const frameworks::Run& run : partitions_without(graph, delegation.unsupported)) {
      if (agrees() || (report.nodes && taken - constants > *report.nodes)) break;
      for (const std::size_t unit : run.units) {
        is_delegated[static_cast<NodeIndex>(unit)] = true;
        constants += is_constant_node(graph, static_cast<NodeIndex>(unit)) ? 1 : 0;
      }
      taken += run.units.size();
      ++partitions;
    }
  }
  for (const NodeIndex node : graph.nodes.indices()) {
    if (!is_delegated[node]) delegation.cpu_nodes.push_back(node);
  }
  delegation.is_exact = agrees();
  delegation.delegated_nodes = report.nodes.value_or(taken);
  delegation.partitions = delegation.is_exact ? partitions : report.partitions.value_or(partitions);
}

// A limit on partitions leaves supported nodes on the CPU too. But a node that the delegate supported would
// have joined a partition if that partition computed all of its inputs, or read all of its results.
std::vector<std::string> operators_at_cuts(const source::Subgraph& graph,
                                           const std::vector<NodeIndex>& cpu_nodes,
                                           const NodeFlags& is_delegated) {
  const auto all_delegated = [&](const std::vector<NodeIndex>& nodes) {
    return !nodes.empty() && std::ranges::all_of(nodes, [&](NodeIndex node) { return is_delegated[node]; });
  };
  std::set<std::string> operators;
  for (const NodeIndex index : cpu_nodes) {
    if (all_delegated(writers_of(graph, index)) || all_delegated(readers_of(graph, index)))
      operators.insert(graph.nodes[index].operator_name);
  }
  return {operators.begin(), operators.end()};
}

}  // namespace

DelegateKind kind_of_delegate(std::string_view name) {
  const std::string lower = to_lower(name);
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  if (has("xnnpack") || has("flex") || has("select tf") || lower.starts_with("cpu"))
    return DelegateKind::kCpu;
  if (has("gpu") || has("metal") || has("cuda") || has("litert_cl")) return DelegateKind::kGpu;
  return has("nnapi") ? DelegateKind::kNnapi : DelegateKind::kOtherAccelerator;
}

std::optional<Delegation> delegation_from_reports(const TextRun& run, const LoggedModel& model,
                                                  const std::string& file) {
  const source::Subgraph& graph = model.graph.main();
  std::optional<DelegateReport> report = merged_report(run.delegates, graph.nodes.size(), file);
  if (!report && run.refused_operators.empty()) return std::nullopt;
  if (!report) report = {.delegate = "the delegate"};

  const std::set<std::string> named(run.refused_operators.begin(), run.refused_operators.end());
  std::set<std::string> refused;
  for (const source::Node& node : graph.nodes) {
    if (named.contains(node.operator_name)) refused.insert(node.operator_name);
  }
  Delegation delegation{.delegate = report->delegate, .unsupported = {refused.begin(), refused.end()}};

  const bool shows_a_split =
      report->nodes || !named.empty() || report->partitions.value_or(1) > 1 || report->is_partial;
  if (run.delegate_failed || report->nodes == 0U || report->partitions == 0U) {
    delegation.partitions = 0;
    for (const NodeIndex node : graph.nodes.indices()) delegation.cpu_nodes.push_back(node);
  } else if (report->is_whole || !shows_a_split ||
             report->nodes == report->total_nodes.value_or(graph.nodes.size())) {
    delegation.delegated_nodes = graph.nodes.size();
  } else {
    deduce_cpu_nodes(*report, graph, delegation);
    // ONNX Runtime counts nodes after it has rewritten the graph.
    delegation.is_exact &= model.graph.format == source::Format::kTflite &&
                           (model.is_the_file || report->total_nodes == graph.nodes.size());
  }
  return delegation;
}

Delegation delegation_in(const std::vector<KernelTime>& kernels, const source::Subgraph& graph,
                         Delegation reported) {
  NodeFlags is_delegated(graph.nodes.size());
  Delegation found{.delegate = std::move(reported.delegate),
                   .partitions = 0,
                   .unsupported = std::move(reported.unsupported)};
  for (const KernelTime& kernel : kernels) {
    found.partitions += kernel.delegated ? 1 : 0;
    for (const NodeIndex node : kernel.nodes) {
      if (is_constant_node(graph, node)) continue;
      is_delegated[node] = kernel.delegated;
      if (!kernel.delegated) found.cpu_nodes.push_back(node);
    }
  }
  std::ranges::sort(found.cpu_nodes);
  if (found.partitions > 0) found.delegated_nodes = graph.nodes.size() - found.cpu_nodes.size();
  if (found.unsupported.empty()) found.unsupported = operators_at_cuts(graph, found.cpu_nodes, is_delegated);
  return found;
}

}  // namespace nnemu::calibrate
