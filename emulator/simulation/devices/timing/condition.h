#pragma once

#include <optional>

#include "emulator/simulation/devices/device_context.h"
#include "emulator/simulation/devices/timing/energy_meter.h"
#include "emulator/simulation/devices/timing/thermometer.h"

namespace nnemu {

// What a device's past load has done to it: whether it sleeps, how hot it is and how much energy it has used.
// It starts asleep and cold.
class Condition {
 public:
  explicit Condition(const DeviceContext& device);

  // A step takes a slot. Sets its `wake_up`, `heat` and, from its `compute`, `throttled`.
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
