#include "runtime/partition/fastest.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "runtime/graph/graph.h"
#include "runtime/partition/cheapest_runs.h"
#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

// A random graph with tensors of many sizes, on three devices with random support and costs. The last is the
// CPU.
class RandomProblem final : public CostModel {
 public:
  RandomProblem(std::uint64_t seed, bool is_chain) : random_(seed, "test", "problem") {
    build_model(is_chain);
    for (std::uint32_t device = 0; device < 3; ++device) {
      const bool is_cpu = device == 2;
      Candidate candidate{.device = DeviceIndex{device},
                          .performance = is_cpu ? &cpu_performance_ : &performance_,
                          .is_cpu = is_cpu};
      DeviceCosts costs{.per_step = is_cpu ? 0 : below(60) * 1.0, .per_byte = is_cpu ? 0 : below(10) * 0.1};
      for (std::size_t at = 0; at < model->operations.size(); ++at) {
        candidate.supported.push_back(is_cpu || below(4) > 0);
        costs.operations.add(1.0 + below(is_cpu ? 150 : 50));
      }
      candidates.push_back(candidate);
      costs_.push_back(costs);
    }
    problem.emplace(*model, candidates, costs_);
  }

  DeviceCosts costs(DeviceIndex device, const Model&, Preference) const override {
    return costs_[position(device)];
  }

  double fastest() const {
    return problem->cost(*place_by_cost(*model, candidates, Preference::kFastSingleAnswer, *this));
  }
  double android_cost() const {
    return problem->cost(*place_by_reported_performance(*model, candidates, Preference::kFastSingleAnswer));
  }

  double brute_force() const {
    Placement placement(model->operations.size());
    return cheapest_from(0, placement);
  }

  SharedModel model;
  std::vector<Candidate> candidates;
  std::optional<PlacementProblem> problem;

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }

  void build_model(bool is_chain) {
    Graph graph;
    std::vector<OperandIndex> values = {graph.input({OperandCode::kTensorFloat32, {4}})};
    std::set<OperandIndex> unread;
    for (int count = 2 + below(9); count > 0; --count) {
      const OperandIndex first = is_chain ? values.back() : values[below(values.size())];
      const OperandIndex second = is_chain ? values.front() : values[below(values.size())];
      const bool joins = below(2) == 0;
      unread.erase(first);
      if (joins) unread.erase(second);
      values.push_back(joins ? graph.add(OperationCode::kConcatenation, {first, second, 0})
                             : graph.add(OperationCode::kSlice,
                                         {first, std::vector{0},
                                          std::vector{1 + below(graph.operand(first).type.elements())}}));
      unread.insert(values.back());
    }
    model = *graph.finish({unread.begin(), unread.end()});
  }

  double cheapest_from(std::uint32_t next, Placement& placement) const {
    if (next == placement.size()) return problem->cost(placement);
    double best = INFINITY;
    for (const Place place : problem->places()) {
      placement[OperationIndex{next}] = place;
      if (problem->allows(OperationIndex{next}, place))
        best = std::min(best, cheapest_from(next + 1, placement));
    }
    return best;
  }

  Random random_;
  Performance performance_ = Performance::uniform({0.5F, 0.5F});
  Performance cpu_performance_ = Performance::uniform({1, 1});
  std::vector<DeviceCosts> costs_;
};

TEST(Fastest, IsOptimalOnChainsBeforeAnySearch) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const RandomProblem chain(seed, true);
    const double best = chain.brute_force();
    EXPECT_NEAR(chain.problem->cost(place_in_runs(*chain.problem)), best, 1e-6) << "seed " << seed;
    EXPECT_NEAR(chain.fastest(), best, 1e-6) << "seed " << seed;
  }
}

TEST(Fastest, IsWithinTwoPercentOfBruteForceOnRandomGraphsAndNeverBehindAndroid) {
  constexpr int kGraphs = 300;
  double excess = 0;
  for (std::uint64_t seed = 0; seed < kGraphs; ++seed) {
    const RandomProblem graph(seed, false);
    const double found = graph.fastest();
    EXPECT_LE(found, graph.android_cost()) << "seed " << seed;
    EXPECT_LE(found, graph.problem->cost(Placement(graph.model->operations.size(), Place{2})))
        << "seed " << seed;
    excess += found / graph.brute_force() - 1;
  }
  RecordProperty("mean_excess_percent", std::to_string(100 * excess / kGraphs));
  EXPECT_LT(excess / kGraphs, 0.02);
}

std::vector<std::string> fastest_plan(const std::string& npu, Preference preference) {
  Rig rig(R"(
runtime: {partitioner: fastest}
cpu: {latency: {operations: {ADD: 1ms, NEG: 1ms}}, power: {active: 2W, idle: 0W}}
devices: [{name: npu, supports: {operations: [ADD]}, )" +
          npu + "}]");
  using enum OperationCode;
  const auto compilation = rig.unfinished(chain({kAdd, kNeg, kAdd, kAdd, kAdd}));
  EXPECT_TRUE(compilation->set_preference(preference).ok());
  EXPECT_TRUE(rig.finish(compilation->finish()).ok());
  return outline(compilation->plan());
}

TEST(Fastest, KeepsOperationsOnTheCpuIfDispatchOutweighsTheSpeedUp) {
  EXPECT_THAT(
      fastest_plan("latency: {dispatch: 2ms, operations: {ADD: 100us}}", Preference::kFastSingleAnswer),
      ::testing::ElementsAre("nnapi-reference 0 1", "npu 2 3 4"));
}

TEST(Fastest, WeighsEnergyUnderLowPower) {
  const std::string slow_but_frugal = "latency: {operations: {ADD: 2ms}}, power: {active: 0.1W, idle: 0W}";
  EXPECT_THAT(fastest_plan(slow_but_frugal, Preference::kFastSingleAnswer),
              ::testing::ElementsAre("nnapi-reference 0 1 2 3 4"));
  EXPECT_THAT(fastest_plan(slow_but_frugal, Preference::kLowPower),
              ::testing::ElementsAre("npu 0", "nnapi-reference 1", "npu 2 3 4"));
}

}  // namespace
}  // namespace nnemu::test
