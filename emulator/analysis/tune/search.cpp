#include "emulator/analysis/tune/search.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "emulator/base/parallel.h"

namespace nnemu::tune {
namespace {

// The search looks at the results after this many runs, whatever the number of threads.
constexpr std::size_t kRunsInBatch = 8;
constexpr std::size_t kMovesToPair = 32;

// A tie goes to the other figure, and then to the combination that changes less of the scenario.
bool ranks_before(const Search::Entry& a, const Search::Entry& b, Goal goal) {
  const Goal other = goal == Goal::kEnergy ? Goal::kLatency : Goal::kEnergy;
  const auto figures = [&](const Evaluation& evaluation) {
    return std::tuple(evaluation.defects, evaluation.miss, evaluation.figure(goal), evaluation.figure(other));
  };
  if (const auto of_a = figures(a.second), of_b = figures(b.second); of_a != of_b) return of_a < of_b;
  const auto kept_by_a = std::ranges::count(a.first, 0U);
  const auto kept_by_b = std::ranges::count(b.first, 0U);
  return kept_by_a != kept_by_b ? kept_by_a > kept_by_b : a.first < b.first;
}

}  // namespace

Search::Search(const Space& space, Simulate simulate, unsigned threads, std::function<void()> after_run)
    : space_(space), simulate_(std::move(simulate)), threads_(threads), after_run_(std::move(after_run)) {}

void Search::run(const std::vector<Combination>& combinations) {
  std::set<Combination> distinct;
  std::vector<const Combination*> untried;
  for (const Combination& combination : combinations) {
    if (!evaluations_.contains(combination) && distinct.insert(combination).second)
      untried.push_back(&combination);
  }
  run_in_order(untried.size(), threads_, [&](std::uint64_t at) -> JobCompletion {
    return [&, at, evaluation = simulate_(*untried[at])] {
      evaluations_.emplace(*untried[at], evaluation);
      after_run_();
      return true;
    };
  });
}

void Search::improve(Goal goal, std::size_t budget, const Search* rehearsal) {
  std::set<const Entry*> finished;
  for (const std::size_t limit = runs() + budget; runs() < limit;) {
    const Entry* centre = nullptr;
    for (const Entry& entry : evaluations_) {
      if ((centre == nullptr || ranks_before(entry, *centre, goal)) && !finished.contains(&entry) &&
          space_.is_usable(entry.first))
        centre = &entry;
    }
    if (centre == nullptr) return;
    std::vector<Combination> next = untried_neighbours(centre->first, goal);
    if (next.empty()) finished.insert(centre);
    if (rehearsal != nullptr) rehearsal->order_by_rank(next, goal);
    next.resize(std::min({next.size(), kRunsInBatch, limit - runs()}));
    run(next);
    if (next.empty()) continue;
    const auto last_changed = std::ranges::mismatch(next.back(), centre->first).in1 - next.back().begin();
    first_decision_ = static_cast<std::size_t>(last_changed) + 1;
  }
}

std::vector<Search::Move> Search::single_moves(const Combination& centre) const {
  std::vector<Move> moves;
  for (std::size_t turn = 0; turn < centre.size(); ++turn) {
    const std::size_t decision = (first_decision_ + turn) % centre.size();
    const std::vector<Option>& options = space_.decisions[decision].options;
    for (std::size_t option = 0; option < options.size(); ++option) {
      if (option != centre[decision] && options[option].is_usable())
        moves.push_back({decision, option, space_.changed(centre, decision, option)});
    }
  }
  return moves;
}

// Two models may each be worse off if one of them moves, and both better off if they swap their devices.
std::vector<Combination> Search::untried_neighbours(const Combination& centre, Goal goal) const {
  std::vector<Move> moves = single_moves(centre);
  std::vector<Combination> untried;
  for (const Move& move : moves) {
    if (!evaluations_.contains(move.result)) untried.push_back(move.result);
  }
  if (!untried.empty()) return untried;

  std::ranges::stable_sort(moves, [&](const Move& a, const Move& b) {
    return ranks_before(*evaluations_.find(a.result), *evaluations_.find(b.result), goal);
  });
  for (std::size_t second = 1; second < std::min(moves.size(), kMovesToPair); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      Combination both = space_.changed(moves[first].result, moves[second].decision, moves[second].option);
      if (!evaluations_.contains(both)) untried.push_back(std::move(both));
    }
  }
  return untried;
}

void Search::order_by_rank(std::vector<Combination>& combinations, Goal goal) const {
  std::ranges::stable_sort(combinations, [&](const Combination& a, const Combination& b) {
    const auto of_a = evaluations_.find(a);
    const auto of_b = evaluations_.find(b);
    return of_a != evaluations_.end() && (of_b == evaluations_.end() || ranks_before(*of_a, *of_b, goal));
  });
}

std::vector<const Search::Entry*> Search::ranked(Goal goal) const {
  std::vector<const Entry*> entries;
  for (const Entry& entry : evaluations_) {
    if (space_.is_usable(entry.first)) entries.push_back(&entry);
  }
  std::ranges::sort(entries, [&](const Entry* a, const Entry* b) { return ranks_before(*a, *b, goal); });
  return entries;
}

std::vector<const Search::Entry*> Search::pareto_front() const {
  std::vector<const Entry*> front;
  for (const Entry* entry : ranked(Goal::kLatency)) {
    const bool saves_energy =
        front.empty() || entry->second.figure(Goal::kEnergy) < front.back()->second.figure(Goal::kEnergy);
    if (entry->second.passes() && saves_energy) front.push_back(entry);
  }
  return front;
}

}  // namespace nnemu::tune
