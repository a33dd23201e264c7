#pragma once

#include <memory>

#include "emulator/report/report.h"

namespace nnemu {

class ResultCache;

// Builds a Report from a world's events, in memory that does not grow with the length of the run.
class Recorder final : public EventReader {
 public:
  // Says whether the world's clients are the scenario's streams or the compilations of a program.
  enum class Clients { kWorkload, kProgram };
  // kTotals is for commands that make many runs and compare their figures. Its reports list no calls,
  // compilations or mismatches. Locating a mismatch takes longer than most runs.
  enum class Detail { kFull, kTotals };

  // Copies what it needs, so the scenario need not outlive the recorder.
  explicit Recorder(const Scenario& scenario, Clients clients = Clients::kWorkload,
                    Detail detail = Detail::kFull);
  ~Recorder() override;

  // Returns the report as of the last RunEnded event. Before that event, it lacks the hang and the devices'
  // totals.
  Report report() const;
  // Returns the report as if the run ended now. Pass it World::closing_event().
  Report snapshot(const RunEnded& ending) const;

  void subscribe(EventSource& events) override;

 private:
  void call_ended(const CallEnded& event);
  void compilation_ended(const CompilationEnded& event);
  void fell_back(const FellBack& event);
  void client_started(const ClientStarted& event);
  void client_ended(const ClientEnded& event);
  void support_denied(const SupportDenied& event);
  void execution_began(const ExecutionBegan& event);
  void step_ran(const StepRan& event);
  void temperature_sampled(const TemperatureSampled& event);
  void fault_fired(const FaultFired& event);
  void device_incident(const DeviceIncident& event);
  void execution_ended(const ExecutionEnded& event);
  void execution_dropped(const ExecutionDropped& event);
  void values_mismatched(const ValuesMismatched& event);
  void run_ended(const RunEnded& event);

  struct State;
  std::unique_ptr<State> state_;
};

// Runs the scenario's workload and reports on it. Throws InputError as run_scenario() does.
Report record_run(const Scenario& scenario, ResultCache* result_cache = nullptr);

}  // namespace nnemu
