#pragma once

#include <vector>

#include "emulator/devices/virtual_device.h"
#include "emulator/values/suspects.h"
#include "emulator/workload/lane.h"

namespace nnemu {

// Holds a stream's successful executions to the reference.
class StreamJudge {
 public:
  StreamJudge(const Surroundings& surroundings, const StreamSpec& stream);

  // Fills in the outcome, the error and whether the values were verified.
  void judge(Lane& lane, Stimulus& stimulus, std::span<const Suspect> suspects, ExecutionEnded& ended);

 private:
  Surroundings surroundings_;
  const StreamSpec& stream_;
  bool stamps_hold_;  // A stamp tells what a device wrote, and not what a copy then made of it.
  int departures_ = 0;
};

}  // namespace nnemu
