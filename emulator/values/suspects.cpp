#include "emulator/values/suspects.h"

#include <algorithm>

namespace nnemu {

std::vector<Suspect> Suspects::take(const Origin& origin) {
  if (by_execution_.empty()) return {};
  auto entry = by_execution_.extract({origin.client, origin.execution});
  return entry ? std::move(entry.mapped()) : std::vector<Suspect>();
}

void Suspects::add(const Origin& origin, Suspect suspect) {
  std::vector<Suspect>& known = by_execution_[{origin.client, origin.execution}];
  if (std::ranges::find(known, suspect) == known.end()) known.push_back(suspect);
}

void Suspects::step_ran(const StepRan& event) {
  if (event.alters_values) add(event.origin, {Suspect::Cause::kDevice, event.device, event.model});
  if (event.no_values) add(event.origin, {Suspect::Cause::kNotComputed, event.device, event.model});
}

void Suspects::fault_fired(const FaultFired& event) {
  if (event.origin.execution != 0 && std::holds_alternative<Corrupt>(scenario_.faults[event.fault].effect)) {
    add(event.origin, {Suspect::Cause::kFault, event.device, event.model, event.fault});
  }
}

// A full fallback starts afresh. After a partial one the step may still have run in an earlier loop round.
void Suspects::fell_back(const FellBack& event) {
  if (event.step == nullptr) take(event.origin);
}

bool copies_may_be_corrupt(const Scenario& scenario) {
  return std::ranges::any_of(scenario.faults, [](const FaultSpec& fault) {
    return fault.call == Call::kCopy && std::holds_alternative<Corrupt>(fault.effect);
  });
}

bool values_were_computed(std::span<const Suspect> suspects) {
  return std::ranges::find(suspects, Suspect::Cause::kNotComputed, &Suspect::cause) == suspects.end();
}

}  // namespace nnemu
