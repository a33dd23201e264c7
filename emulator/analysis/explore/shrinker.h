#pragma once

#include <functional>
#include <set>
#include <span>

#include "emulator/analysis/explore/results/settings.h"
#include "emulator/analysis/explore/trial/trial_runner.h"

namespace nnemu::explore {

// A variant that shows a symptom.
struct Failure {
  Variant variant;
  Trial trial;
  Symptom symptom;
};

// Simplifies a failure one change at a time, and keeps each change after which the symptom remains. If it is
// interrupted, failure() is the simplest one found so far.
class Shrinker {
 public:
  Shrinker(const TrialRunner& runner, const Settings& settings, Failure failure, const ShouldStop& stop);

  // Does just enough to name the cause. It drops the faults that play no part, and tries a plain failure
  // instead of each generated crash, hang or malformed reply.
  void isolate();
  // Shrinks until no change helps, aiming for the fewest faults, the simplest triggers and the shortest
  // workload.
  void minimise();

  const Failure& failure() const { return best_; }
  std::uint64_t trials() const { return trials_; }

 private:
  // These three run a candidate that has not been tried before. If it still shows the symptom, they make it
  // `best_` and return true.
  bool accept(Variant candidate);
  bool accept_fault(std::size_t at, const std::function<void(FaultSpec&)>& change);
  bool accept_workload(WorkloadSize workload);
  bool fails_because_shorter(const WorkloadSize& workload);

  void drop_faults();
  void make_plain_failures();
  void simplify_effect(std::size_t at);
  void pin_trigger(std::size_t at);
  void move_trigger_earlier(std::size_t at);
  void unpin_long_triggers();
  void restore_seed_and_ties();
  void drop_streams();
  void shorten_together(std::span<const std::size_t> streams);
  void shorten_streams();
  void drop_models();

  const VariantFault& fault(std::size_t at) const { return best_.variant.faults[at]; }
  bool may_change(const VariantFault& fault) const { return fault.generated || !keeps_own_faults_; }

  const TrialRunner& runner_;
  const Settings& settings_;
  const ShouldStop& stop_;
  Failure best_;
  // True if the scenario passes only because of its own faults, for example because it expects a fallback.
  // Dropping those faults would then prove nothing, so only generated faults are changed.
  bool keeps_own_faults_;
  std::set<ContentHash> tried_;  // Holds a hash of each variant that has been run.
  std::uint64_t trials_ = 0;
  std::uint64_t accepted_ = 0;
};

}  // namespace nnemu::explore
