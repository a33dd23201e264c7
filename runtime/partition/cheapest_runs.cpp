#include "runtime/partition/cheapest_runs.h"

#include "runtime/partition/minimum_tree.h"

namespace nnemu {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

// Appending an operation adds `bytes` to the inputs and outputs of each run that starts before
// `starts_before`.
struct BoundaryChange {
  std::size_t starts_before;
  double bytes;
};

// Visits the operations in order, and computes how each changes the bytes that enter and leave a run.
class BoundaryTracker {
 public:
  explicit BoundaryTracker(const PlacementProblem& problem)
      : problem_(problem),
        after_writer_(problem.model().operands.size()),
        after_last_use_(after_writer_.size()) {}

  const std::vector<BoundaryChange>& append(OperationIndex index) {
    const Model& model = problem_.model();
    const std::size_t end = position(index) + 1;
    double for_every_run = 0;
    changes_.clear();
    for (const OperandIndex input : model.operations[index].inputs) {
      // The runs that start before this position already read or write the operand.
      const std::size_t held_before = std::exchange(after_last_use_[input], end);
      if (!passes_between_steps(model.operands[input]) || held_before == end) continue;
      // The operand becomes an input of every run that does not already use it.
      for_every_run += problem_.bytes(input);
      changes_.push_back({held_before, -problem_.bytes(input)});
      // After its last reader, a temporary is no longer an output of the runs that wrote it.
      if (model.operands[input].lifetime == Lifetime::kTemporary &&
          problem_.readers().of(input).back() == index) {
        changes_.push_back({after_writer_[input], -problem_.bytes(input)});
      }
    }
    for (const OperandIndex output : model.operations[index].outputs) {
      after_writer_[output] = after_last_use_[output] = end;
      if (model.operands[output].lifetime == Lifetime::kOutput || !problem_.readers().of(output).empty()) {
        for_every_run += problem_.bytes(output);
      }
    }
    changes_.push_back({end, for_every_run});
    return changes_;
  }

 private:
  const PlacementProblem& problem_;
  // For each operand, these hold the position just after its writer, and just after the latest operation that
  // read or wrote it. They are 0 if there is no such operation yet.
  IndexedVector<OperandIndex, std::size_t> after_writer_;
  IndexedVector<OperandIndex, std::size_t> after_last_use_;
  std::vector<BoundaryChange> changes_;
};

// Tracks the runs on one device that end at the latest operation. For each start position it holds the best
// cost of the earlier operations plus the cost of the run.
class OpenRuns {
 public:
  explicit OpenRuns(std::size_t operations) : totals_(operations) {}

  // Opens a run at position `at`, and appends the operation there to every open run. `cost_before` is the
  // best cost of the operations before `at`.
  void extend(std::size_t at, double cost_before, const DeviceCosts& costs,
              std::span<const BoundaryChange> changes) {
    totals_.set(at, cost_before + costs.per_step);
    totals_.add_before(at + 1, costs.operations[static_cast<OperationIndex>(at)]);
    for (const BoundaryChange& change : changes) {
      if (costs.per_byte > 0 && change.starts_before > first_)
        totals_.add_before(change.starts_before, costs.per_byte * change.bytes);
    }
  }

  // Ends all open runs, because none can span an operation that the device does not support.
  void end_before(std::size_t at) {
    for (; first_ < at; ++first_) totals_.set(first_, kNever);
    first_ = at + 1;
  }

  const MinimumTree& totals() const { return totals_; }

 private:
  MinimumTree totals_;
  // No open run starts before this position.
  std::size_t first_ = 0;
};

}  // namespace

Placement place_in_runs(const PlacementProblem& problem) {
  struct Best {
    double cost = kNever;
    std::size_t run_start = 0;
    Place place{};
  };
  const std::size_t count = problem.model().operations.size();
  std::vector<Best> best(count + 1);  // Entry n is the best solution for the first n operations.
  best.front().cost = 0;
  IndexedVector<Place, OpenRuns> open;
  for ([[maybe_unused]] const Place place : problem.places()) open.emplace_back(count);

  BoundaryTracker boundaries(problem);
  for (const OperationIndex index : problem.model().operations.indices()) {
    const std::size_t at = position(index);
    const std::vector<BoundaryChange>& changes = boundaries.append(index);
    for (const Place place : problem.places()) {
      if (!problem.allows(index, place)) {
        open[place].end_before(at);
        continue;
      }
      open[place].extend(at, best[at].cost, problem.costs(place), changes);
      const MinimumTree& totals = open[place].totals();
      if (totals.smallest() < best[at + 1].cost)
        best[at + 1] = {totals.smallest(), totals.position_of_smallest(), place};
    }
  }

  Placement placement(count);
  for (std::size_t end = count; end > 0; end = best[end].run_start) {
    std::fill(placement.begin() + best[end].run_start, placement.begin() + end, best[end].place);
  }
  return placement;
}

}  // namespace nnemu
