#include "emulator/analysis/explore/effects.h"

#include <chrono>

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

// Returns a random value of the enum `Kind` that can apply to the call. At least one value must apply.
template <class Kind>
Effect draw_kind(Call call, Random& random) {
  for (;;) {
    const Kind kind = pick(names_of(Kind()), random).value;
    if (can_happen(call, kind)) return kind;
  }
}

// Real fences typically go wrong by signalling success for work that failed. Only a `fence` call can have
// that effect, so it gets at least half of that call's draws.
Effect draw_corruption(Call call, Random& random) {
  if (call == Call::kFence && random.chance(0.5)) return Corrupt::kSilentFailure;
  return draw_kind<Corrupt>(call, random);
}

std::vector<Effect> every_failure() {
  std::vector<Effect> effects;
  for (const auto& [status, name] : names_of(DriverStatus())) {
    if (status != DriverStatus::kNone) effects.emplace_back(Fail{status});
  }
  return effects;
}

template <class Kind>
std::vector<Effect> every_kind() {
  std::vector<Effect> effects;
  for (const auto& [kind, name] : names_of(Kind())) effects.emplace_back(kind);
  return effects;
}

}  // namespace

const EffectTraits& traits_of(EffectKind kind) {
  using namespace std::chrono_literals;
  // The rows are in the order of the alternatives of Effect. Hangs and corruption keep the lowest weight,
  // because an application can do least about them.
  static const EffectTraits kTraits[] = {
      {.name = "fail",
       .verb = "fails",
       .sample = Fail(),
       .draw = draw_failure,
       .weight = 5,
       .variants = every_failure()},
      {.name = "crash",
       .verb = "crashes",
       .sample = Crash(),
       .draw = draw_crash,
       .weight = 3,
       .may_act_as_failure = true,
       .variants = {Crash{100ms}, Crash()}},
      {.name = "hang",
       .verb = "hangs",
       .sample = Hang(),
       .draw = draw_hang,
       .may_act_as_failure = true,
       .is_reported = false,
       .variants = {Hang()}},
      {.name = "delay",
       .verb = "is slow",
       .sample = Delay(),
       .draw = draw_delay,
       .weight = 2,
       .variants = {Delay{Distribution(Duration(1s))}}},
      {.name = "corrupt",
       .verb = "corrupts values",
       .sample = Corrupt::kNoise,
       .draw = draw_corruption,
       .is_reported = false,
       .variants = every_kind<Corrupt>()},
      {.name = "malformed",
       .verb = "breaks the protocol",
       .sample = Malformed::kBadStatus,
       .draw = draw_kind<Malformed>,
       .weight = 2,
       .may_act_as_failure = true,
       .variants = every_kind<Malformed>()},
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
