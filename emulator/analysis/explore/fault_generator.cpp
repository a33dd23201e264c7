#include "emulator/analysis/explore/fault_generator.h"

#include <algorithm>

#include "emulator/analysis/explore/draws.h"
#include "emulator/analysis/explore/round_durations.h"
#include "emulator/scenario/sections/device.h"

namespace nnemu::explore {
namespace {

constexpr double kChanceOfFollowingUp = 0.6;
// The weight of an execution, relative to a call that only sets things up.
constexpr std::size_t kWeightOfWork = 3;
// The weight of a call that only faults cause, relative to one that the original scenario makes.
constexpr std::size_t kWeightOfNovelty = 3;

// Draws a call number. It favours the first and the last call, which most programs treat specially.
std::uint64_t draw_any_call(const CallLog::Calls& calls, Random& random) {
  if (random.chance(0.25)) return random.chance(0.7) ? 1 : calls.count;
  return between(1, calls.count, random);
}

// Draws the number of a call that comes soon after the last fault first fired. `first_is_taken` means that
// the last fault itself affects the first such call, so that call is skipped.
std::uint64_t draw_next_call(const CallLog::Calls& calls, bool first_is_taken, Random& random) {
  std::uint64_t nth = calls.before_last_fault + (first_is_taken ? 2 : 1);
  while (random.chance(0.3)) ++nth;
  return std::min(nth, calls.count);
}

Trigger draw_trigger(std::uint64_t nth, const CallLog::Calls& calls, Random& random) {
  enum class Shape { kBurst, kAlways, kPeriodic, kByChance, kFromThen, kForAWhile };
  using enum Shape;
  if (random.chance(0.65)) return {.nth = {nth}};
  Trigger trigger;
  const Time then = calls.began[std::min<std::uint64_t>(nth, calls.began.size()) - 1];
  switch (pick(std::array{kBurst, kBurst, kAlways, kPeriodic, kByChance, kFromThen, kForAWhile}, random)) {
    case kBurst:
      for (std::uint64_t left = between(2, 5, random); left > 0; --left) trigger.nth.push_back(nth++);
      break;
    case kAlways:
      break;
    case kPeriodic:
      trigger.every = between(1, std::min<std::uint64_t>(calls.count, 8), random);
      break;
    case kByChance:
      trigger.probability = pick(std::array{0.1, 0.25, 0.5}, random);
      break;
    case kForAWhile:
      trigger.until = saturating_add(then, pick(kRoundDurations, random));
      [[fallthrough]];
    case kFromThen:
      trigger.from = then;
      break;
  }
  return trigger;
}

std::set<DeviceIndex> find_targets(const Scenario& scenario, const std::vector<std::string>& names) {
  const auto option = std::make_shared<const reader::Source>(reader::Source{"--targets", {}, false});
  reader::DeviceNames known;
  for (const DeviceSpec& device : scenario.devices) known.add(device.name, {.source = option});
  std::set<DeviceIndex> targets;
  for (const std::string& name : names) {
    const std::string& exact =
        known.resolve({.kind = reader::Node::Kind::kScalar, .source = option, .text = name});
    const auto device = std::ranges::find(scenario.devices, exact, &DeviceSpec::name);
    targets.insert(static_cast<DeviceIndex>(device - scenario.devices.begin()));
  }
  // On a phone the CPU runs inside the application, so it is a default target only if there is no other
  // device.
  for (std::size_t at = 0; names.empty() && at < std::max<std::size_t>(scenario.devices.size(), 1); ++at)
    targets.insert(static_cast<DeviceIndex>(at));
  return targets;
}

}  // namespace

FaultGenerator::FaultGenerator(const TrialRunner& runner, const FaultGeneration& generation)
    : runner_(runner),
      effects_(generation.effects.begin(), generation.effects.end()),
      targets_(find_targets(runner.scenario(), generation.targets)) {
  const Trial& first = runner.first_trial();
  if (!first.symptoms.empty() || !sites_in(first.calls, false).empty()) return;
  throw InputError({runner.scenario().file},
                   "the chosen effects do not apply to any call that the target devices receive",
                   "Widen --effects or --targets. nnemu explain shows why a device gets no work.");
}

std::vector<EffectKind> FaultGenerator::effects_for(Call call) const {
  std::vector<EffectKind> kinds;
  for (const EffectKind kind : effects_) {
    const EffectTraits& traits = traits_of(kind);
    if (can_happen(call, traits.sample)) kinds.insert(kinds.end(), traits.weight, kind);
  }
  return kinds;
}

std::vector<CallSite> FaultGenerator::sites_in(const CallLog& log, bool after_last_fault) const {
  std::vector<CallSite> sites;
  for (const auto& [site, calls] : log.sites()) {
    if (!targets_.contains(site.device) || effects_for(site.call).empty()) continue;
    const bool is_cpu = position(site.device) == runner_.scenario().devices.size();
    if (is_cpu && site.call == Call::kConnect) continue;
    if (after_last_fault && calls.count == calls.before_last_fault) continue;
    const bool is_work = site.call == Call::kExecute || site.call == Call::kFence;
    const bool is_novel = !runner_.first_trial().calls.sites().contains(site);
    sites.insert(sites.end(), (is_work ? kWeightOfWork : 1) * (is_novel ? kWeightOfNovelty : 1), site);
  }
  return sites;
}

std::optional<VariantFault> FaultGenerator::generate(const Variant& variant, const CallLog& log,
                                                     Random& random) const {
  const VariantFault* last = variant.faults.empty() ? nullptr : &variant.faults.back();
  bool follows_up = last != nullptr && last->generated && log.has_fired(variant.faults.size() - 1) &&
                    random.chance(kChanceOfFollowingUp);
  std::vector<CallSite> sites = sites_in(log, follows_up);
  if (sites.empty() && std::exchange(follows_up, false)) sites = sites_in(log, false);
  if (sites.empty()) return std::nullopt;

  const CallSite site = pick(sites, random);
  const CallLog::Calls& calls = log.sites().at(site);
  VariantFault fault{{.device = runner_.scenario().device(site.device).name, .call = site.call}, true};
  // Only a delay can share its call with another effect, which it then postpones while other work continues.
  const bool first_is_taken = follows_up && last->device == fault.device && last->call == fault.call &&
                              !std::holds_alternative<Delay>(last->effect);
  const std::uint64_t nth =
      follows_up ? draw_next_call(calls, first_is_taken, random) : draw_any_call(calls, random);
  fault.trigger = draw_trigger(nth, calls, random);
  fault.effect = traits_of(pick(effects_for(site.call), random)).draw(site.call, random);
  return fault;
}

}  // namespace nnemu::explore
