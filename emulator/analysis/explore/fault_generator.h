#pragma once

#include <optional>
#include <set>

#include "emulator/analysis/explore/results/settings.h"
#include "emulator/analysis/explore/trial/trial_runner.h"

namespace nnemu::explore {

// Generates random faults for the driver calls that a run really made.
class FaultGenerator {
 public:
  // Throws InputError if a target is not a device, or if there is no call that a fault could affect.
  FaultGenerator(const TrialRunner& runner, const FaultGeneration& generation);

  // Generates one more fault for a variant whose calls are in `log`. Bugs tend to be in recovery code, so it
  // favours the calls that directly follow the variant's last generated fault, and calls that only happen
  // after faults.
  std::optional<VariantFault> generate(const Variant& variant, const CallLog& log, Random& random) const;

 private:
  // Returns the effects that apply to a call. Each is repeated in proportion to its weight.
  std::vector<EffectKind> effects_for(Call call) const;
  // Returns the sites that a new fault may target, each repeated in proportion to its weight. If
  // `after_last_fault` is true, a site must have a call that ended after the last fault first fired.
  std::vector<CallSite> sites_in(const CallLog& log, bool after_last_fault) const;

  const TrialRunner& runner_;
  std::set<EffectKind> effects_;
  std::set<DeviceIndex> targets_;
};

}  // namespace nnemu::explore
