#pragma once

#include <optional>

#include "emulator/simulation/devices/device_context.h"
#include "emulator/simulation/devices/timing/energy_meter.h"
#include "emulator/simulation/devices/timing/thermometer.h"

namespace nnemu {

// Tracks the effects of a device's past load: whether it is asleep, how hot it is and how much energy it has
// used. A device starts asleep and cold.
class Condition {
 public:
  explicit Condition(const DeviceContext& device);

  // Is called when a step takes a slot. It sets the step's `wake_up` and `heat`, and derives `throttled` from
  // its `compute`.
  void step_began(StepRan& step) {
    if (matters_) apply_to(step);
  }
  void step_ended() {
    if (matters_) set_busy(busy_ - 1);
  }

  std::optional<double> energy_joules() const;

 private:
  void apply_to(StepRan& step);
  Duration wake_up();
  void throttle(StepRan& step);
  void set_busy(std::uint32_t busy);

  const DeviceContext& device_;
  bool matters_;
  Random random_;
  std::uint32_t busy_ = 0;
  std::optional<Time> last_busy_;
  Time awake_at_;
  std::optional<Thermometer> thermometer_;
  double slowdown_ = 1;
  std::optional<EnergyMeter> meter_;
};

}  // namespace nnemu
