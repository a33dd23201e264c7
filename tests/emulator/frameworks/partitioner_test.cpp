#include "emulator/frameworks/partitioner.h"

#include <algorithm>
#include <deque>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "emulator/frameworks/subgraph_plan.h"
#include "tests/emulator/frameworks/test_graph.h"

namespace nnemu::test {
namespace {

using UnitSets = std::vector<std::set<std::size_t>>;

struct RandomUnits {
  explicit RandomUnits(std::uint32_t seed) {
    std::mt19937 random(seed);
    const std::size_t count = 1 + random() % 24;
    const std::size_t marked_share = random() % 10;
    while (units.size() < count) {
      Unit& unit = units.emplace_back(Unit{.is_marked = random() % 9 < marked_share});
      for (std::size_t size = random() % 5 == 0 ? 3 : 1; size > 0; --size) {
        NodeList earlier(dependencies.empty() ? 0 : random() % 3);
        for (NodeIndex& node : earlier) node = static_cast<NodeIndex>(random() % dependencies.size());
        unit.nodes.push_back(dependencies.add(earlier));
        unit_of.push_back(units.size() - 1);
      }
    }
  }

  std::set<std::size_t> inputs_of(std::size_t unit) const {
    std::set<std::size_t> inputs;
    for (const NodeIndex node : units[unit].nodes) {
      for (const NodeIndex earlier : dependencies[node]) inputs.insert(unit_of[earlier]);
    }
    inputs.erase(unit);
    return inputs;
  }

  std::vector<Unit> units;
  Dependencies dependencies;
  IndexedVector<NodeIndex, std::size_t> unit_of;
};

// The first ready unit starts a run, which sweeps the order until it finds no more ready units of its kind.
UnitSets runs_by_sweeping(const RandomUnits& graph) {
  UnitSets runs;
  std::set<std::size_t> done;
  while (done.size() < graph.units.size()) {
    std::set<std::size_t>& run = runs.emplace_back();
    for (bool has_grown = true; has_grown;) {
      has_grown = false;
      for (std::size_t unit = 0; unit < graph.units.size(); ++unit) {
        if (done.contains(unit) || !std::ranges::includes(done, graph.inputs_of(unit))) continue;
        if (!run.empty() && graph.units[*run.begin()].is_marked != graph.units[unit].is_marked) continue;
        run.insert(unit);
        done.insert(unit);
        has_grown = true;
      }
    }
  }
  return runs;
}

// A marked unit joins the open group, and an unmarked one that reads that group waits for it to close.
UnitSets groups_by_queue(const RandomUnits& graph) {
  UnitSets groups;
  std::set<std::size_t> done;
  std::set<std::size_t> queued;
  std::deque<std::size_t> waiting;
  while (done.size() < graph.units.size()) {
    std::deque<std::size_t> queue = std::exchange(waiting, {});
    std::set<std::size_t> group;
    for (;; queue.pop_front()) {
      for (std::size_t unit = 0; unit < graph.units.size(); ++unit) {
        if (std::ranges::includes(done, graph.inputs_of(unit)) && queued.insert(unit).second)
          queue.push_back(unit);
      }
      if (queue.empty()) break;
      const std::size_t unit = queue.front();
      if (graph.units[unit].is_marked) {
        group.insert(unit);
      } else if (std::ranges::any_of(graph.inputs_of(unit),
                                     [&](std::size_t input) { return group.contains(input); })) {
        waiting.push_back(unit);
        continue;
      }
      done.insert(unit);
    }
    if (!group.empty()) groups.push_back(group);
  }
  return groups;
}

TEST(Partitioner, GivesTheRunsOfRepeatedSweeps) {
  for (std::uint32_t seed = 0; seed < 400; ++seed) {
    const RandomUnits graph(seed);
    UnitSets runs;
    for (const frameworks::Run& run :
         cut_into_runs(graph.units, graph.dependencies, FirstRun::kLikeFirstUnit)) {
      runs.emplace_back(run.units.begin(), run.units.end());
      EXPECT_EQ(run.is_marked, graph.units[run.units.front()].is_marked);
    }
    ASSERT_EQ(runs, runs_by_sweeping(graph)) << "seed " << seed;
  }
}

TEST(Partitioner, GivesTheGroupsOfAQueueWhenTheFirstRunIsUnmarked) {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    const RandomUnits graph(seed);
    UnitSets groups;
    for (const frameworks::Run& run : cut_into_runs(graph.units, graph.dependencies, FirstRun::kUnmarked)) {
      if (run.is_marked) groups.emplace_back(run.units.begin(), run.units.end());
    }
    ASSERT_EQ(groups, groups_by_queue(graph)) << "seed " << seed;
  }
}

TEST(Partitioner, CutsALongChainOfAlternatingNodes) {
  constexpr std::uint32_t kCount = 100'000;
  std::vector<Unit> units;
  Dependencies dependencies;
  for (std::uint32_t at = 0; at < kCount; ++at) {
    units.push_back({{dependencies.add(at == 0 ? NodeList() : NodeList{NodeIndex{at - 1}})}, at % 2 == 0});
  }
  EXPECT_EQ(cut_into_runs(units, dependencies, FirstRun::kLikeFirstUnit).size(), kCount);
}

TEST(Partitioner, AppliesTheMinimumAndThenKeepsTheLargest) {
  using enum frameworks::Verdict;
  const std::vector<std::size_t> sizes{2, 1, 5, 2, 3};
  EXPECT_THAT(apply_limits(sizes, {.max_partitions = 3, .min_nodes = 2}),
              ElementsAre(kKept, kBelowMinimum, kKept, kOverCap, kKept));
  EXPECT_THAT(apply_limits(sizes, {}), testing::Each(kKept));
}

TEST(SubgraphPlan, RejectsAUnitAsAWhole) {
  TestGraph graph;
  graph.relu(graph.tanh(graph.relu(graph.input())));
  const source::SharedGraph finished = graph.finish();
  SubgraphPlan plan(finished->main(), data_dependencies(finished->main()), FirstRun::kUnmarked,
                    {{NodeIndex{0}, NodeIndex{1}}, {NodeIndex{2}}});
  plan.begin_turn({}, "npu");
  plan.reject(NodeIndex{1}, {Reason::kOperator});
  plan.claim();
  const GraphPlacement placement{.subgraphs = {std::move(plan).finish()}};
  EXPECT_THAT(partitions_of(placement), ElementsAre("cpu: 0 1", "0: 2"));
  EXPECT_EQ(rejection_of(placement, 0).caused_by, NodeIndex{1});
}

}  // namespace
}  // namespace nnemu::test
