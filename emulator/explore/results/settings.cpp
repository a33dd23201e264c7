#include "emulator/explore/results/settings.h"

namespace nnemu::explore {

Names<EffectKind> names_of(EffectKind) {
  using enum EffectKind;
  static constexpr Named<EffectKind> kNames[] = {{kFail, "fail"},       {kCrash, "crash"},
                                                 {kHang, "hang"},       {kDelay, "delay"},
                                                 {kCorrupt, "corrupt"}, {kMalformed, "malformed"}};
  return kNames;
}

std::vector<EffectKind> all_effects() {
  std::vector<EffectKind> kinds;
  for (const auto& [kind, name] : names_of(EffectKind())) kinds.push_back(kind);
  return kinds;
}

}  // namespace nnemu::explore
