#pragma once

#include "emulator/scenario/device_spec.h"

namespace nnemu {

// Power runs in a straight line from `idle` with no slot busy to `active` with all of them busy. Left out:
// transfers, compilation at prepare, and the saving from a throttled clock.
class EnergyMeter {
 public:
  explicit EnergyMeter(const PowerDraw& power) : power_(power) {}

  // From `now` on, that share of the slots is busy.
  void set_load(Time now, double load) {
    joules_ = joules(now);
    since_ = now;
    load_ = load;
  }

  double joules(Time now) const {
    const double watts = power_.idle.watts + (power_.active.watts - power_.idle.watts) * load_;
    return joules_ + watts * std::chrono::duration<double>(now - since_).count();
  }

 private:
  PowerDraw power_;
  Time since_;
  double load_ = 0;
  double joules_ = 0;
};

}  // namespace nnemu
