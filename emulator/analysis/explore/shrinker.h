#pragma once

#include <functional>
#include <set>
#include <string>

#include "emulator/analysis/explore/results/settings.h"
#include "emulator/analysis/explore/trial/harness.h"

namespace nnemu::explore {

// A variant that shows a symptom.
struct Failure {
  Variant variant;
  Trial trial;
  Symptom symptom;
};

// Makes a failure simpler, one change at a time, and keeps each change after which the symptom remains. If it
// is stopped, it has the simplest so far.
class Shrinker {
 public:
  Shrinker(const Harness& harness, const Settings& settings, Failure failure, const ShouldStop& stop);

  // Just enough to name the cause: drops the faults that play no part, and tries a plain failure in place of
  // each invented crash, hang or malformed answer.
  void isolate();
  // Until nothing more can go: fewest faults, simplest triggers, shortest workload.
  void minimise();

  const Failure& failure() const { return best_; }
  std::uint64_t trials() const { return trials_; }

 private:
  bool accept(Variant candidate);
  bool accept_fault(std::size_t at, const std::function<void(FaultSpec&)>& change);
  bool accept_extent(Extent extent);
  bool is_an_artefact(const Extent& extent);

  void drop_faults();
  void make_plain_failures();
  void simplify_effect(std::size_t at);
  void pin_trigger(std::size_t at);
  void hasten_trigger(std::size_t at);
  void unpin_long_triggers();
  void restore_seed_and_ties();
  void drop_streams();
  void shorten_stream(std::size_t at);
  void drop_models();

  const VariantFault& fault(std::size_t at) const { return best_.variant.faults[at]; }
  bool may_change(const VariantFault& fault) const { return fault.invented || !keeps_own_faults_; }

  const Harness& harness_;
  const Settings& settings_;
  const ShouldStop& stop_;
  Failure best_;
  // The scenario holds only thanks to its faults, as when it expects a fallback. Dropping them proves
  // nothing.
  bool keeps_own_faults_;
  std::set<std::string> tried_;
  std::uint64_t trials_ = 0;
  std::uint64_t accepted_ = 0;
};

}  // namespace nnemu::explore
