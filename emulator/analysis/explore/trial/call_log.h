#pragma once

#include <map>
#include <vector>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu::explore {

// Identifies the calls of one kind to one device. A generated fault targets one such site.
struct CallSite {
  DeviceIndex device{};
  Call call = Call::kExecute;
  auto operator<=>(const CallSite&) const = default;
};

// Records which driver calls a run made, and on which of them its faults fired. Its size is bounded.
class CallLog final : public EventReader {
 public:
  struct Calls {
    std::uint64_t count = 0;
    // The number of calls that had ended when the last fault in the scenario's list first fired.
    std::uint64_t before_last_fault = 0;
    std::vector<Time> began;  // The start times of the first few thousand calls.
  };

  CallLog() = default;
  explicit CallLog(const Scenario& scenario);

  const std::map<CallSite, Calls>& sites() const { return sites_; }
  bool has_fired(std::size_t fault) const { return !faults_[fault].firings.empty(); }
  bool saw_corruption() const;
  // Returns the numbers of the calls on which the fault fired, as the trigger `nth` counts them. The list is
  // empty if there were too many to keep. Events do not carry call numbers, so a number may be too low for a
  // call that began at the same time as others.
  std::vector<std::uint64_t> calls_affected_by(std::size_t fault) const;

  void subscribe(EventSource& events) override;

 private:
  struct Firing {
    Time time;
    std::uint64_t calls_ended = 0;
  };
  struct Fault {
    CallSite site;
    bool corrupts = false;
    std::vector<Firing> firings;
  };

  void call_ended(const CallEnded& event);
  void fault_fired(const FaultFired& event);

  std::map<CallSite, Calls> sites_;
  std::vector<Fault> faults_;
};

}  // namespace nnemu::explore
