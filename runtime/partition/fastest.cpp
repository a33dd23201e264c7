#include "runtime/partition/fastest.h"

#include <algorithm>

#include "runtime/partition/cheapest_runs.h"

namespace nnemu {
namespace {

// Limits how many operations the search may evaluate, at about 30 ns each. It counts work instead of time,
// so that plans are reproducible.
constexpr std::int64_t kSearchBudget = 4'000'000;

// Larger models skip the local search, because the budget would allow too few moves to matter.
constexpr std::size_t kMaxOperationsSearched = 10'000;
// Each starting point tries every device, so without this limit the time would be quadratic in their number.
constexpr std::size_t kMaxStartingPointsSearched = 16;

struct Solution {
  Placement placement;
  double cost = 0;
};

class LocalSearch {
 public:
  explicit LocalSearch(const PlacementProblem& problem) : problem_(problem) {}

  void improve(Solution& solution) {
    while (budget_ > 0 && (move_steps(solution) || move_operations(solution))) {
    }
  }

 private:
  bool move_steps(Solution& solution) {
    bool improved = false;
    for (const StageOutline& step : order_stages(problem_.model(), problem_.readers(), solution.placement)) {
      improved |= try_every_device(solution, step.operations);
    }
    return improved;
  }

  // Tries moving each operation alone and with each of its readers, since moving one operation seldom helps.
  bool move_operations(Solution& solution) {
    bool improved = false;
    for (const OperationIndex index : problem_.model().operations.indices()) {
      improved |= try_every_device(solution, {index});
      for (const OperandIndex output : problem_.model().operations[index].outputs) {
        for (const OperationIndex reader : problem_.readers().of(output))
          improved |= try_every_device(solution, {index, reader});
      }
    }
    return improved;
  }

  bool try_every_device(Solution& solution, const std::vector<OperationIndex>& group) {
    bool improved = false;
    for (const Place place : problem_.places()) {
      const auto moves = [&](OperationIndex index) {
        return solution.placement[index] != place && problem_.allows(index, place);
      };
      if (budget_ <= 0 || std::ranges::none_of(group, moves)) continue;
      Placement moved = solution.placement;
      for (const OperationIndex index : group) {
        if (moves(index)) moved[index] = place;
      }
      budget_ -= std::ssize(moved);
      // The margin stops a rounding error from counting as an improvement.
      if (const double cost = problem_.cost(moved); cost < solution.cost * (1 - 1e-12)) {
        solution = {std::move(moved), cost};
        improved = true;
      }
    }
    return improved;
  }

  const PlacementProblem& problem_;
  std::int64_t budget_ = kSearchBudget;
};

std::vector<Solution> starting_points(const PlacementProblem& problem, const Placement& android_placement) {
  std::vector<Placement> placements = {android_placement, place_in_runs(problem)};
  for (const Place place : problem.places()) {
    // Each device in turn takes all that it supports. The other operations stay where place_in_runs() put
    // them.
    Placement greedy = placements[1];
    for (const OperationIndex index : greedy.indices()) {
      if (problem.allows(index, place)) greedy[index] = place;
    }
    if (std::ranges::find(placements, greedy) == placements.end()) placements.push_back(std::move(greedy));
  }
  std::vector<Solution> solutions;
  for (Placement& placement : placements) {
    const double cost = problem.cost(placement);
    solutions.push_back({std::move(placement), cost});
  }
  std::ranges::stable_sort(solutions, {}, &Solution::cost);
  return solutions;
}

}  // namespace

Result<Placement> place_by_cost(const Model& model, std::span<const Candidate> candidates,
                                Preference preference, const CostModel& cost_model) {
  NNEMU_TRY_VALUE(android_placement, place_by_reported_performance(model, candidates, preference));
  std::vector<DeviceCosts> costs;
  for (const Candidate& candidate : candidates)
    costs.push_back(cost_model.costs(candidate.device, model, preference));
  const PlacementProblem problem(model, candidates, std::move(costs));

  std::vector<Solution> solutions = starting_points(problem, android_placement);
  if (model.operations.size() <= kMaxOperationsSearched) {
    // The starting points share one budget, which the cheapest spends first.
    LocalSearch search(problem);
    solutions.resize(std::min(solutions.size(), kMaxStartingPointsSearched));
    for (Solution& solution : solutions) search.improve(solution);
  }
  return std::move(std::ranges::min_element(solutions, {}, &Solution::cost)->placement);
}

}  // namespace nnemu
