#pragma once

#include <map>

#include "emulator/report/recorder.h"
#include "emulator/report/text/findings.h"

namespace nnemu {

// Says for the summary and the page of a run why each stream's first plan is as it is. explain() simulates
// alternatives; this only asks the support rules and the latency model, so it adds next to nothing to a run.
class PlanNotes final : public EventReader {
 public:
  // The scenario must outlive it. A program's clients are not the streams of its workload.
  PlanNotes(const Scenario& scenario, Recorder::Clients clients) : scenario_(scenario), clients_(clients) {}

  void subscribe(EventSource& events) override;

  // The report must be of the same run.
  StreamNotes notes(const Report& report) const;

 private:
  struct FirstPlan {
    std::vector<std::string> notes;
    std::optional<Duration> cpu_alone;  // Nothing if only a run could tell.
  };

  bool is_noted(const CompilationEnded& event) const;
  void compilation_ended(const CompilationEnded& event);

  const Scenario& scenario_;
  Recorder::Clients clients_;
  std::map<ClientIndex, FirstPlan> plans_;
};

}  // namespace nnemu
