#pragma once

#include <memory>

#include "emulator/report/report.h"

namespace nnemu {

class ResultCache;

// Builds a Report from a world's events, in memory that does not grow with the length of the run.
class Recorder final : public EventReader {
 public:
  // Who the world's clients are: the scenario's streams, or the compilations of a program.
  enum class Clients { kWorkload, kProgram };

  // It keeps what it needs of the scenario.
  explicit Recorder(const Scenario& scenario, Clients clients = Clients::kWorkload);
  ~Recorder() override;

  // As of the last run_ended. Before one, it lacks the hang and the devices' totals.
  Report report() const;
  // As if the run ended now; pass World::closing_event().
  Report snapshot(const RunEnded& ending) const;

  void call_ended(const CallEnded& event) override;
  void compilation_ended(const CompilationEnded& event) override;
  void fell_back(const FellBack& event) override;
  void client_started(const ClientStarted& event) override;
  void step_ran(const StepRan& event) override;
  void fault_fired(const FaultFired& event) override;
  void device_incident(const DeviceIncident& event) override;
  void execution_ended(const ExecutionEnded& event) override;
  void values_departed(const ValuesDeparted& event) override;
  void run_ended(const RunEnded& event) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Runs the scenario's workload and reports on it. Throws InputError as run_scenario does.
Report record_run(const Scenario& scenario, ResultCache* result_cache = nullptr);

}  // namespace nnemu
