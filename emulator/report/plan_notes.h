#pragma once

#include <map>
#include <optional>
#include <vector>

#include "emulator/report/recorder.h"

namespace nnemu {

// Adds findings that say why each stream's first compilation placed the operations where it did. Unlike
// `explain`, it simulates no alternatives, so it adds almost nothing to the time of a run. It is separate
// from the Recorder so that searches, which make thousands of short runs, can do without it.
class PlanNotes final : public EventReader {
 public:
  // The scenario must outlive the reader.
  PlanNotes(const Scenario& scenario, Recorder::Clients clients);

  void subscribe(EventSource& events) override;

  // Adds its findings to the streams of the report, which must be of the same run.
  void add_to(Report& report) const;

 private:
  struct FirstPlan {
    std::vector<Finding> findings;
    std::optional<Duration> time_on_cpu;
  };

  bool is_noted(const CompilationEnded& event) const;
  void compilation_ended(const CompilationEnded& event);
  // Returns null for a program's client, which is not one of the workload's streams or stages.
  const StreamSpec* spec_of(ClientIndex client) const;

  const Scenario& scenario_;
  std::vector<WorkloadClient> clients_;  // It is empty if the clients belong to a program.
  std::map<ClientIndex, FirstPlan> plans_;
};

}  // namespace nnemu
