#pragma once

#include <optional>
#include <set>

#include "emulator/analysis/explore/results/settings.h"
#include "emulator/analysis/explore/trial/harness.h"

namespace nnemu::explore {

// Draws faults for the calls that a run really made.
class Inventor {
 public:
  // Throws InputError for a target that is not a device, and if there is no call to aim at.
  Inventor(const Harness& harness, const Invention& invention);

  // One more fault for a variant whose calls are in `log`. It favours the calls that came right after the
  // variant's last invented fault, and those that only faults bring about, since recovery is where bugs live.
  std::optional<VariantFault> invent(const Variant& variant, const CallLog& log, Random& random) const;

 private:
  // Each appears as often as it should be drawn.
  std::vector<EffectKind> effects_for(Call call) const;
  std::vector<Site> sites_in(const CallLog& log, bool after_last_fault) const;

  const Harness& harness_;
  std::set<EffectKind> effects_;
  std::set<DeviceIndex> targets_;
};

}  // namespace nnemu::explore
