#pragma once

#include "emulator/scenario/device_spec.h"

namespace nnemu {

// One lump of heat that follows the load with a time constant. Left out: ambient temperature, heat from other
// devices, and that a throttled clock heats less.
class Thermometer {
 public:
  explicit Thermometer(const Heat& spec) : spec_(spec) {}

  // From `now` on, that share of the slots is busy.
  void set_load(Time now, double load);

  // These are as of the last call above.
  double heat() const { return heat_; }
  // The highest throttle that the heat has passed, or null.
  const Heat::Throttle* throttle() const;

 private:
  const Heat& spec_;
  Time since_;
  double load_ = 0;
  double heat_ = 0;
};

}  // namespace nnemu
