#include "emulator/host/restart_watch.h"

#include <algorithm>
#include <utility>

namespace nnemu {
namespace {

constexpr std::string_view kSleepIsNotSeen =
    "a program's own sleep does not move virtual time; call ANeuralNetworksDevice_wait, or set clock: real";

bool crashes_and_restarts(const FaultSpec& fault) {
  const Crash* crash = std::get_if<Crash>(&fault.effect);
  return crash != nullptr && crash->restart.has_value();
}

}  // namespace

RestartWatch::RestartWatch(const Scenario& scenario, EventStream& events)
    : scenario_(scenario), events_(events) {
  if (scenario.clock == Clock::kVirtual && std::ranges::any_of(scenario.faults, crashes_and_restarts))
    events.add(*this);
}

void RestartWatch::fault_fired(const FaultFired& event) {
  const FaultSpec& fault = scenario_.faults[event.fault];
  if (crashes_and_restarts(fault))
    drivers_[event.device] = fault.call == Call::kConnect ? Driver::kCrashingInConnect : Driver::kRestarting;
}

void RestartWatch::device_incident(const DeviceIncident& event) {
  if (event.kind == DeviceIncident::Kind::kRestarted) drivers_.erase(event.device);
}

void RestartWatch::call_ended(const CallEnded& event) {
  if (event.call != Call::kConnect || !drivers_.contains(event.device)) return;
  if (std::exchange(drivers_[event.device], Driver::kRestarting) == Driver::kCrashingInConnect) return;
  events_.device_incident({DeviceIncident::Kind::kStillDown, event.device, {}, kSleepIsNotSeen, event.ended});
}

}  // namespace nnemu
