#pragma once

#include <map>
#include <set>
#include <vector>

#include "emulator/analysis/explore/trial/symptom.h"
#include "emulator/simulation/events.h"

namespace nnemu::explore {

// Checks the properties that every run of a workload must have, whatever its faults are:
//
// - Every execution ends or is dropped exactly once, or is stuck behind a hang that no watchdog ends.
// - A stage runs only while its frame is in flight, and a frame's outcome is the worst of its stages' runs.
// - Time never runs backwards.
// - Once all streams have ended, nothing is left on the devices.
// - A successful execution has the right values, unless it was affected by a `corrupt` fault, a device's
//   numerics, a stale cache or a delegate's inexact translation.
//
// A violation is a bug in nnemu. The checks share no code with what they check.
class Invariants final : public EventReader {
 public:
  // `scenario` must outlive this object.
  explicit Invariants(const Scenario& scenario)
      : scenario_(scenario), clients_(clients_of(scenario)), streams_(clients_.size()) {}

  // Returns the first violation of each kind.
  const std::vector<Symptom>& violations() const { return violations_; }

  void subscribe(EventSource& events) override;
  void call_ended(const CallEnded& event);
  void compilation_ended(const CompilationEnded& event);
  void fell_back(const FellBack& event);
  void step_ran(const StepRan& event);
  void fault_fired(const FaultFired& event);
  void device_incident(const DeviceIncident& event);
  void execution_began(const ExecutionBegan& event);
  void execution_dropped(const ExecutionDropped& event);
  void execution_ended(const ExecutionEnded& event);
  void run_ended(const RunEnded& event);

 private:
  struct Progress {
    std::uint64_t ended_through = 0;  // All executions up to this number have ended.
    // The executions with higher numbers that have ended out of order.
    std::set<std::uint64_t> ended_beyond;
    std::set<std::uint64_t> touched;  // Executions in progress whose values may legitimately be wrong.
    bool is_translated_inexactly = false;
    std::uint64_t requests = 0;  // The number that have begun or been dropped.
    // For each of a pipeline's frames in flight, this holds the worst outcome of its stages' runs so far.
    std::map<std::uint64_t, Outcome> frames;
  };

  void add_violation(std::string_view name, std::string detail);
  // Moves `now_` to the event's end. It is a violation if that is before the event's start or before `now_`.
  void advance(std::string_view what, Time began, Time ended);
  // Records that the execution's values may legitimately be wrong.
  void touch(const Origin& origin);
  void count_ending(const Origin& origin);
  void check_frame(const ExecutionEnded& event);
  void check_endings(const RunEnded& event);
  std::string describe(const Origin& origin) const;

  const Scenario& scenario_;
  std::vector<WorkloadClient> clients_;
  std::vector<Progress> streams_;
  Time now_;
  bool has_hung_ = false;  // True after a hang that no watchdog will end.
  // A copy belongs to no execution, and many executions may read what it wrote.
  bool has_corrupted_a_copy_ = false;
  std::vector<Symptom> violations_;
};

}  // namespace nnemu::explore
