#include "emulator/simulation/faults/fault_schedule.h"

#include <algorithm>
#include <set>

#include "emulator/simulation/devices/support/operation_matcher.h"
#include "emulator/simulation/devices/values/value_taints.h"

namespace nnemu {

// Only a fenced launch returns an object that can be null, and only the other executions return output
// shapes.
bool can_show(const Effect& effect, Call call, bool fenced) {
  if (!can_happen(call, effect)) return false;
  const auto* kind = std::get_if<Malformed>(&effect);
  if (kind == nullptr || call != Call::kExecute) return true;
  return *kind != (fenced ? Malformed::kBadShapes : Malformed::kNullResult);
}

const std::optional<std::string>& CallTarget::match(FaultIndex fault, const OperationPattern& pattern) {
  const auto [entry, is_new] = matches_.try_emplace(fault);
  for (auto model = models_.begin(); is_new && !entry->second && model != models_.end(); ++model) {
    entry->second = find_match(pattern, *model);
  }
  return entry->second;
}

const std::vector<OperandIndex>& CallTarget::targets(const OperationPattern& target) {
  const auto [entry, is_new] = targets_.try_emplace(&target);
  if (is_new && !models_.empty()) entry->second = results_of_matches(target, models_.front());
  return entry->second;
}

FaultSchedule::FaultSchedule(const DeviceContext& device) : device_(device) {
  std::map<std::string, int> uses;
  for (const FaultIndex index : device.scenario.faults.indices()) {
    const FaultSpec& spec = device.scenario.faults[index];
    if (spec.device != device.spec.name || !can_happen(spec.call, spec.effect)) continue;
    // Two identical faults still get different random sequences.
    const std::string key = spec.name.empty() ? to_yaml(spec) : spec.name;
    const Random random(device.scenario.seed, fmt::format("fault {}", uses[key]++), key);
    CallFaults& of_call = by_call_[position(spec.call)];
    const std::size_t at = of_call.faults.size();
    of_call.faults.push_back({index, &spec, random});
    if (spec.trigger.nth.empty()) of_call.unnumbered.push_back(at);
    for (const std::uint64_t nth : std::set(spec.trigger.nth.begin(), spec.trigger.nth.end()))
      of_call.numbered.emplace(nth, at);
    serves_stale_outputs_ |= FiredFaults{.effect = &spec.effect}.is(Corrupt::kStale);
  }
}

const std::vector<std::size_t>& FaultSchedule::candidates(const CallFaults& of_call, std::uint64_t nth) {
  auto [entry, end] = of_call.numbered.equal_range(nth);
  if (entry == end) return of_call.unnumbered;
  merged_ = of_call.unnumbered;
  for (; entry != end; ++entry) merged_.push_back(entry->second);
  std::ranges::sort(merged_);
  return merged_;
}

bool FaultSchedule::is_due(const FaultState& fault, std::uint64_t nth) const {
  const Trigger& trigger = fault.spec->trigger;
  if (trigger.every && nth % *trigger.every != 0) return false;
  if (trigger.from && device_.now() < *trigger.from) return false;
  if (trigger.until && device_.now() >= *trigger.until) return false;
  return !trigger.times || fault.fired < *trigger.times;
}

void FaultSchedule::follow(std::function<FiredFaults(const FaultSite&)> script) {
  script_ = std::move(script);
  serves_stale_outputs_ = true;
}

FiredFaults FaultSchedule::consult(const FaultSite& site) {
  if (script_) return script_(site);
  CallFaults& of_call = by_call_[position(site.call)];
  const std::uint64_t nth = ++of_call.calls;
  FiredFaults fired_faults;
  for (const std::size_t at : candidates(of_call, nth)) {
    FaultState& fault = of_call.faults[at];
    const FaultSpec& spec = *fault.spec;
    if (!is_due(fault, nth) || !can_show(spec.effect, site.call, site.fenced)) continue;
    std::string_view match;
    if (spec.trigger.matching) {
      const std::optional<std::string>& found = site.call_target.match(fault.index, *spec.trigger.matching);
      if (!found) continue;
      match = *found;
    }
    if (spec.target && site.call_target.targets(*spec.target).empty()) continue;
    // A fault draws even if an earlier fault will take precedence, so that other faults do not shift its
    // random sequence.
    if (spec.trigger.probability && !fault.random.chance(*spec.trigger.probability)) continue;

    if (const auto* delay = std::get_if<Delay>(&spec.effect)) {
      fired_faults.add_delay(delay->duration.draw(fault.random));
    } else if (fired_faults.effect == nullptr) {
      fired_faults.effect = &spec.effect;
      fired_faults.random = &fault.random;
      if (spec.target) fired_faults.targets = site.call_target.targets(*spec.target);
    } else {
      continue;
    }
    ++fault.fired;
    const std::vector<SharedModel>& models = site.call_target.models();
    const Model* const step = models.empty() ? nullptr : models[0].get();
    if (device_.taints != nullptr && std::holds_alternative<Corrupt>(spec.effect))
      device_.taints->add(site.origin, {ValueTaint::Cause::kFault, device_.index, step, fault.index});
    device_.events.send(FaultFired{fault.index, device_.index, site.origin, match, device_.now()});
  }
  return fired_faults;
}

}  // namespace nnemu
