#pragma once

#include <map>
#include <vector>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu::explore {

// The calls of one kind to one device, which is what a fault is aimed at.
struct Site {
  DeviceIndex device{};
  Call call = Call::kExecute;
  auto operator<=>(const Site&) const = default;
};

// Which driver calls a run made, and which of them its faults met. Its size is bounded.
class CallLog final : public EventReader {
 public:
  struct Calls {
    std::uint64_t count = 0;
    std::uint64_t before_last_fault = 0;  // Those that had ended when the scenario's last fault first fired.
    std::vector<Time> began;              // Of the first few thousand.
  };

  CallLog() = default;
  explicit CallLog(const Scenario& scenario);

  const std::map<Site, Calls>& sites() const { return sites_; }
  bool has_fired(std::size_t fault) const { return !faults_[fault].firings.empty(); }
  bool saw_corruption() const;
  // The `nth` of each call that the fault fired on, or nothing if those were very many. Events do not number
  // calls, so it may be too low for one that began at the same moment as others.
  std::vector<std::uint64_t> calls_met_by(std::size_t fault) const;

  void subscribe(EventSource& events) override;

 private:
  struct Firing {
    Time time;
    std::uint64_t calls_ended = 0;
  };
  struct Fault {
    Site site;
    bool corrupts = false;
    std::vector<Firing> firings;
  };

  void call_ended(const CallEnded& event);
  void fault_fired(const FaultFired& event);

  std::map<Site, Calls> sites_;
  std::vector<Fault> faults_;
};

}  // namespace nnemu::explore
