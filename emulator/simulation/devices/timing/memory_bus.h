#pragma once

#include <vector>

#include "emulator/scenario/quantities.h"
#include "runtime/core/time.h"

namespace nnemu {

// Shares the bandwidth of main memory among the steps that hold a slot on any device.
//
// A step's demand is its traffic spread evenly over the time that it would take alone, and is at most the
// whole bandwidth, so a step that runs alone is never slowed. While the demands add up to more than the
// bandwidth, all the steps slow down by the same factor, which makes them fit.
class MemoryBus {
 public:
  using User = const void*;

  explicit MemoryBus(ByteRate bandwidth) : bandwidth_(bandwidth) {}

  // Adds a step that would take `alone` by itself. It leaves the bus when it has done its work.
  void join(User user, Time now, Duration alone, double bytes);
  // Returns the time that the step still needs if no other step joins. It is 0 once the step has left.
  Duration remaining(User user, Time now);
  // Removes a step that is interrupted.
  void leave(User user, Time now);

 private:
  struct Transfer {
    User user;
    double end;    // The step leaves when `progress_` reaches this.
    double share;  // Its demand, as a fraction of the bandwidth.
  };

  void advance(Time now);
  double total_share() const;

  ByteRate bandwidth_;
  std::vector<Transfer> transfers_;  // The step that ends first comes last.
  // The work that a step would have done since the bus was last idle, in nanoseconds at full speed.
  double progress_ = 0;
  Time since_;
};

}  // namespace nnemu
