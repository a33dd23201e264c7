#pragma once

#include "emulator/scenario/device_spec.h"

namespace nnemu {

// A first-order thermal model, in which heat follows the load with a time constant. It ignores ambient
// temperature, heat from other devices, and the lower heat output of a throttled device.
class Thermometer {
 public:
  explicit Thermometer(const Heat& spec) : spec_(spec) {}

  // `load` is the fraction of the slots that are busy from `now` on.
  void set_load(Time now, double load);

  // Returns the heat at the time of the last set_load().
  double heat() const { return heat_; }
  // Returns the highest throttling step that heat() exceeds, or null if there is none.
  const Heat::Throttle* throttle() const;

 private:
  const Heat& spec_;
  Time since_;
  double load_ = 0;
  double heat_ = 0;
};

}  // namespace nnemu
