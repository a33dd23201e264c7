#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "emulator/analysis/tune/evaluation.h"
#include "emulator/analysis/tune/space.h"

namespace nnemu::tune {

// Runs combinations of options, each at most once, and ranks them. Which ones it runs does not depend on the
// number of threads.
class Search {
 public:
  using Entry = std::pair<const Combination, Evaluation>;
  // It is called from several threads at once.
  using Simulate = std::function<Evaluation(const Combination&)>;

  // `after_run` is called after each run, by one thread at a time.
  Search(const Space& space, Simulate simulate, unsigned threads, std::function<void()> after_run);

  // Runs those that have not run yet.
  void run(const std::vector<Combination>& combinations);
  // Makes up to `budget` runs of the combinations that differ from the best one in one option and then in
  // two, and moves to a better one as soon as it finds one. When the best has no such neighbour left, it goes
  // on with the next best. The neighbours that `rehearsal` ranks highest come first.
  void improve(Goal goal, std::size_t budget, const Search* rehearsal = nullptr);

  std::size_t runs() const { return evaluations_.size(); }
  const Entry& entry(const Combination& combination) const { return *evaluations_.find(combination); }
  Evaluation& evaluation(const Combination& combination) { return evaluations_.at(combination); }
  // Returns the usable combinations that have run, the best first. Those that pass come before all others.
  std::vector<const Entry*> ranked(Goal goal) const;
  // Returns those that pass, and that no other beats in both latency and energy. The fastest comes first.
  std::vector<const Entry*> pareto_front() const;

 private:
  struct Move {
    std::size_t decision = 0;
    std::size_t option = 0;
    Combination result;
  };

  std::vector<Move> single_moves(const Combination& centre) const;
  std::vector<Combination> untried_neighbours(const Combination& centre, Goal goal) const;
  // Moves the combinations that this search has run to the front, the best first.
  void order_by_rank(std::vector<Combination>& combinations, Goal goal) const;

  const Space& space_;
  Simulate simulate_;
  unsigned threads_;
  std::function<void()> after_run_;
  std::map<Combination, Evaluation> evaluations_;
  std::size_t first_decision_ = 0;  // Moves start at this decision, so that each gets its turn.
};

}  // namespace nnemu::tune
