#include "emulator/analysis/explore/effects.h"

#include "emulator/analysis/explore/draws.h"
#include "emulator/analysis/explore/round_durations.h"
#include "runtime/core/index.h"

namespace nnemu::explore {
namespace {

Effect draw_failure(Call, Random& random) {
  for (;;) {
    const DriverStatus status = pick(names_of(DriverStatus()), random).value;
    if (status != DriverStatus::kNone) return Fail{status};
  }
}

Effect draw_crash(Call, Random& random) {
  Crash crash;
  if (random.chance(0.75))
    crash.restart = random.chance(0.25) ? Duration::zero() : pick(kRoundDurations, random);
  if (crash.restart && random.chance(0.1)) crash.version = "updated";
  return crash;
}

Effect draw_hang(Call, Random&) { return Hang(); }

Effect draw_delay(Call, Random& random) { return Delay{Distribution(pick(kRoundDurations, random))}; }

template <class Kind>
Effect draw_kind(Call call, Random& random) {
  for (;;) {
    const Kind kind = pick(names_of(Kind()), random).value;
    if (can_happen(call, kind)) return kind;
  }
}

// A silent failure is the way in which real fences go wrong, and only a fence can show it.
Effect draw_corruption(Call call, Random& random) {
  if (call == Call::kFence && random.chance(0.5)) return Corrupt::kSilentFailure;
  return draw_kind<Corrupt>(call, random);
}

}  // namespace

const EffectTraits& traits_of(EffectKind kind) {
  // Those that an application can do least about have the least weight.
  static const EffectTraits kTraits[] = {
      {"fail", "fails", Fail(), draw_failure, 5},
      {"crash", "crashes", Crash(), draw_crash, 3, true},
      {"hang", "hangs", Hang(), draw_hang, 1, true},
      {"delay", "is slow", Delay(), draw_delay, 2},
      {"corrupt", "corrupts values", Corrupt::kNoise, draw_corruption, 1},
      {"malformed", "breaks the protocol", Malformed::kBadStatus, draw_kind<Malformed>, 2, true},
  };
  static_assert(std::extent_v<decltype(kTraits)> == std::variant_size_v<Effect>, "Each effect needs a row.");
  return kTraits[position(kind)];
}

std::vector<EffectKind> all_effects() {
  std::vector<EffectKind> kinds(std::variant_size_v<Effect>);
  for (std::size_t at = 0; at < kinds.size(); ++at) kinds[at] = static_cast<EffectKind>(at);
  return kinds;
}

Names<EffectKind> names_of(EffectKind) {
  static const std::vector<Named<EffectKind>> kNames = [] {
    std::vector<Named<EffectKind>> names;
    for (const EffectKind kind : all_effects()) names.push_back({kind, traits_of(kind).name});
    return names;
  }();
  return kNames;
}

}  // namespace nnemu::explore
