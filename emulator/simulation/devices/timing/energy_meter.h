#pragma once

#include "emulator/scenario/device_spec.h"

namespace nnemu {

// Integrates power over time. Power rises linearly from `idle`, with no slot busy, to `active`, with all
// slots busy. The model ignores transfers, compilation in prepare calls, and the power saved by throttling.
class EnergyMeter {
 public:
  explicit EnergyMeter(const PowerDraw& power) : power_(power) {}

  // `load` is the fraction of the slots that are busy from `now` on.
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
