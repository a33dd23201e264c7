#pragma once

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"
#include "runtime/device/observer.h"

namespace nnemu {

// Sends what the runtime reports as events. The runtime reports a compilation with its live plan and the
// partitioner's decisions, and this turns them into plain data.
class RuntimeEvents final : public RuntimeObserver {
 public:
  RuntimeEvents(const Scenario& scenario, const EventStream& events) : scenario_(scenario), events_(events) {}

  void call_ended(const CallEnded& event) override { events_.send(event); }
  void fell_back(const FellBack& event) override { events_.send(event); }
  void compilation_ended(const CompilationRecord& compilation) override;

 private:
  const Scenario& scenario_;
  const EventStream& events_;
};

}  // namespace nnemu
