#pragma once

#include "emulator/simulation/events.h"

namespace nnemu {

// What it takes, beside the events, to report on a program that dies before its run has ended.
class SessionObserver {
 public:
  virtual ~SessionObserver() = default;
  virtual void computation_began(Origin origin) = 0;
  // How the run would end if it ended now. Sent when a hang is found, and when that hang is over.
  virtual void standing_changed(const RunEnded& standing) = 0;
};

}  // namespace nnemu
