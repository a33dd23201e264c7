#pragma once

#include <set>
#include <vector>

#include "emulator/analysis/explore/trial/symptom.h"
#include "emulator/simulation/events.h"

namespace nnemu::explore {

// Holds a run of a scenario's workload to what must be true whatever its faults are:
//
// - Every execution ends exactly once, or is stuck behind a hang that no watchdog ends.
// - Time never runs backwards.
// - Once all streams have ended, nothing is left on the devices.
// - A success has the right values, unless a corrupt fault, a device's numerics or a stale cache touched it.
//
// A breach is a bug in nnemu. The checks share no code with what they check.
class Invariants final : public EventReader {
 public:
  // The scenario must outlive it.
  explicit Invariants(const Scenario& scenario) : scenario_(scenario), streams_(scenario.workload.size()) {}

  // The first of each kind.
  const std::vector<Symptom>& breaches() const { return breaches_; }

  void subscribe(EventSource& events) override;
  void call_ended(const CallEnded& event);
  void compilation_ended(const CompilationEnded& event);
  void fell_back(const FellBack& event);
  void step_ran(const StepRan& event);
  void fault_fired(const FaultFired& event);
  void device_incident(const DeviceIncident& event);
  void execution_ended(const ExecutionEnded& event);
  void run_ended(const RunEnded& event);

 private:
  struct Progress {
    std::uint64_t ended_through = 0;  // All up to this number have ended.
    std::set<std::uint64_t> ended_beyond;
    std::set<std::uint64_t> touched;  // In flight, with an excuse for wrong values.
  };

  void breach(std::string_view name, std::string detail);
  void advance(std::string_view what, Time began, Time ended);
  void touch(const Origin& origin);
  void check_endings(const RunEnded& event);
  std::string describe(const Origin& origin) const;

  const Scenario& scenario_;
  std::vector<Progress> streams_;
  Time now_;
  bool has_hung_ = false;              // Beyond the reach of a watchdog.
  bool has_corrupted_a_copy_ = false;  // A copy belongs to no execution, and what it wrote may serve many.
  std::vector<Symptom> breaches_;
};

}  // namespace nnemu::explore
