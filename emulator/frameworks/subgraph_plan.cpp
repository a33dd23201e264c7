#include "emulator/frameworks/subgraph_plan.h"

#include <algorithm>
#include <utility>

#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace {

std::string count_of_nodes(std::size_t count) {
  return fmt::format("{} node{}", count, count == 1 ? "" : "s");
}

}  // namespace

SubgraphPlan::SubgraphPlan(const source::Subgraph& subgraph, Dependencies dependencies, FirstRun first_run,
                           std::vector<NodeList> units)
    : subgraph_(&subgraph),
      dependencies_(std::move(dependencies)),
      first_run_(first_run),
      step_of_(dependencies_.size()),
      is_wanted_(dependencies_.size()),
      rejections_(dependencies_.size()) {
  for (NodeList& unit : units) steps_.push_back({.nodes = std::move(unit)});
  index_steps();
}

void SubgraphPlan::begin_turn(DelegateIndex delegate, std::string name) {
  delegate_ = delegate;
  names_.resize(position(delegate) + 1);
  names_[delegate] = std::move(name);
  for (const Partition& step : steps_) {
    for (const NodeIndex node : step.nodes) is_wanted_[node] = true;
    if (!step.delegate) continue;
    reject(step.nodes.front(),
           {Rejection::Reason::kEarlierDelegate, fmt::format("{} took it first", names_[*step.delegate])});
  }
}

NodeList SubgraphPlan::wanted_nodes() const {
  NodeList nodes;
  for (const Partition& step : steps_) {
    if (is_wanted(step.nodes.front())) nodes.insert(nodes.end(), step.nodes.begin(), step.nodes.end());
  }
  return nodes;
}

void SubgraphPlan::reject(NodeIndex node, const Rejection& rejection) {
  if (!is_wanted(node)) return;
  const Partition& step = steps_[step_of_[node]];
  for (const NodeIndex member : step.nodes) {
    is_wanted_[member] = false;
    Rejection& recorded = rejections_[member].emplace_back(rejection);
    recorded.delegate = delegate_;
    if (member == node || step.delegate || recorded.caused_by) continue;
    recorded.caused_by = node;
  }
}

void SubgraphPlan::reject_all(const Rejection& rejection) {
  for (const NodeIndex node : wanted_nodes()) reject(node, rejection);
}

std::vector<NodeList> SubgraphPlan::preview() const {
  std::vector<NodeList> partitions;
  for (const Run& run : cut()) {
    if (run.is_marked) partitions.push_back(nodes_of(run));
  }
  return partitions;
}

NodeList SubgraphPlan::enforce(PartitionLimits limits) {
  const std::vector<NodeList> partitions = preview();
  std::vector<std::size_t> sizes(partitions.size());
  std::ranges::transform(partitions, sizes.begin(), [](const NodeList& nodes) { return nodes.size(); });
  const std::vector<Verdict> verdicts = apply_limits(sizes, limits);

  NodeList dropped;
  for (std::size_t at = 0; at < partitions.size(); ++at) {
    if (verdicts[at] == Verdict::kKept) continue;
    const std::string size = count_of_nodes(sizes[at]);
    const Rejection rejection =
        verdicts[at] == Verdict::kBelowMinimum
            ? Rejection{Rejection::Reason::kMinNodes,
                        fmt::format("its partition has {}, and min_nodes is {}", size, limits.min_nodes)}
            : Rejection{
                  Rejection::Reason::kMaxPartitions,
                  fmt::format("its partition has {}, and max_partitions keeps only the {} largest of {}",
                              size, limits.max_partitions, partitions.size())};
    for (const NodeIndex node : partitions[at]) {
      reject(node, rejection);
      dropped.push_back(node);
    }
  }
  return dropped;
}

std::vector<Partition*> SubgraphPlan::claim() {
  const std::vector<Run> runs = cut();
  std::vector<Partition> steps;
  for (const Run& run : runs) {
    if (run.is_marked) {
      steps.push_back({.delegate = delegate_, .nodes = nodes_of(run)});
      continue;
    }
    for (const std::size_t unit : run.units) steps.push_back(std::move(steps_[unit]));
  }
  steps_ = std::move(steps);
  index_steps();

  std::vector<Partition*> claimed;
  for (Partition& step : steps_) {
    if (step.delegate == delegate_) claimed.push_back(&step);
  }
  return claimed;
}

void SubgraphPlan::set_dependencies(Dependencies dependencies) { dependencies_ = std::move(dependencies); }

SubgraphPlacement SubgraphPlan::finish() && {
  SubgraphPlacement placement{.rejections = std::move(rejections_)};
  std::vector<Partition>& partitions = placement.partitions;
  for (Partition& step : steps_) {
    if (!step.delegate && !partitions.empty() && !partitions.back().delegate) {
      partitions.back().nodes.insert(partitions.back().nodes.end(), step.nodes.begin(), step.nodes.end());
    } else {
      partitions.push_back(std::move(step));
    }
  }
  return placement;
}

std::vector<Run> SubgraphPlan::cut() const {
  std::vector<Unit> units;
  units.reserve(steps_.size());
  for (const Partition& step : steps_) units.push_back({step.nodes, is_wanted(step.nodes.front())});
  return cut_into_runs(units, dependencies_, first_run_);
}

NodeList SubgraphPlan::nodes_of(const Run& run) const {
  NodeList nodes;
  for (const std::size_t unit : run.units) {
    nodes.insert(nodes.end(), steps_[unit].nodes.begin(), steps_[unit].nodes.end());
  }
  return nodes;
}

void SubgraphPlan::index_steps() {
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    for (const NodeIndex node : steps_[at].nodes) step_of_[node] = at;
  }
}

}  // namespace nnemu::frameworks
