#include "emulator/frameworks/partitioner.h"

#include <algorithm>
#include <functional>

namespace nnemu::frameworks {

// A run ends only when no more units can join it, so marked and unmarked runs alternate. A unit therefore
// joins the latest run that it depends on if the two are marked alike, and otherwise the run after that one.
std::vector<Run> cut_into_runs(std::span<const Unit> units, const Dependencies& dependencies,
                               FirstRun first) {
  if (units.empty()) return {};
  std::vector<Run> runs{{.is_marked = first == FirstRun::kLikeFirstUnit && units.front().is_marked}};
  IndexedVector<NodeIndex, std::size_t> run_of(dependencies.size());
  for (std::size_t at = 0; at < units.size(); ++at) {
    const Unit& unit = units[at];
    std::size_t run = 0;
    for (const NodeIndex node : unit.nodes) {
      for (const NodeIndex earlier : dependencies[node]) run = std::max(run, run_of[earlier]);
    }
    if (runs[run].is_marked != unit.is_marked) ++run;
    if (run == runs.size()) runs.push_back({.is_marked = unit.is_marked});
    runs[run].units.push_back(at);
    for (const NodeIndex node : unit.nodes) run_of[node] = run;
  }
  if (runs.front().units.empty()) runs.erase(runs.begin());
  return runs;
}

std::vector<Verdict> apply_limits(std::span<const std::size_t> sizes, PartitionLimits limits) {
  std::vector<Verdict> verdicts(sizes.size(), Verdict::kBelowMinimum);
  std::vector<std::size_t> ranking;
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    if (sizes[at] >= limits.min_nodes) ranking.push_back(at);
  }
  std::ranges::stable_sort(ranking, std::greater(), [&](std::size_t at) { return sizes[at]; });
  for (std::size_t rank = 0; rank < ranking.size(); ++rank) {
    const bool fits = limits.max_partitions == 0 || rank < limits.max_partitions;
    verdicts[ranking[rank]] = fits ? Verdict::kKept : Verdict::kOverCap;
  }
  return verdicts;
}

}  // namespace nnemu::frameworks
