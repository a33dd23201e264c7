#pragma once

#include <map>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu {

// A program that sleeps until a driver is back never sees it return in virtual time, though on a phone it
// would. This puts the reason in the report, each time the program finds such a driver still down.
class RestartWatch final : private EventReader {
 public:
  // It joins the stream only if the scenario can show the problem.
  RestartWatch(const Scenario& scenario, EventStream& events);
  RestartWatch(const RestartWatch&) = delete;
  RestartWatch& operator=(const RestartWatch&) = delete;

 private:
  enum class Driver { kCrashingInConnect, kRestarting };

  void fault_fired(const FaultFired& event) override;
  void device_incident(const DeviceIncident& event) override;
  void call_ended(const CallEnded& event) override;

  const Scenario& scenario_;
  EventStream& events_;
  std::map<DeviceIndex, Driver> drivers_;  // Those that are down, and will be back.
};

}  // namespace nnemu
