#pragma once

#include <map>

#include "emulator/devices/virtual_device.h"
#include "emulator/values/suspects.h"

namespace nnemu {

class Execution;

using VirtualDevices = IndexedVector<DeviceIndex, std::shared_ptr<VirtualDevice>>;

// Judges the executions of a program, whose inputs are its own and differ every time. The reference is
// computed only for an execution that has a suspect.
class ProgramJudge {
 public:
  // It looks into the memory of `devices`, at no cost and unseen by faults.
  ProgramJudge(const Scenario& scenario, const VirtualDevices& devices, Suspects& suspects,
               EventStream& events)
      : scenario_(scenario), devices_(devices), suspects_(suspects), events_(events) {}

  // For drivers that may change values without saying so, as mocks do: the reference is always computed.
  void suspect_all() { suspects_all_ = true; }

  // Fills in the outcome, the error and whether the values were verified.
  void judge(const Execution& execution, ExecutionEnded& ended);

 private:
  const Scenario& scenario_;
  const VirtualDevices& devices_;
  Suspects& suspects_;
  EventStream& events_;
  std::map<ClientIndex, int> departures_;
  bool suspects_all_ = false;
};

}  // namespace nnemu
