#pragma once

#include <map>

#include "emulator/values/suspects.h"

namespace nnemu {

class Execution;

// Judges the executions of a program, whose inputs are its own and differ every time. The reference is
// computed only for an execution that has a suspect.
class ProgramJudge {
 public:
  ProgramJudge(const Scenario& scenario, Suspects& suspects, EventStream& events)
      : scenario_(scenario), suspects_(suspects), events_(events) {}

  // Fills in the outcome, the error and whether the values were verified.
  void judge(const Execution& execution, ExecutionEnded& ended);

 private:
  const Scenario& scenario_;
  Suspects& suspects_;
  EventStream& events_;
  std::map<ClientIndex, int> departures_;
};

}  // namespace nnemu
