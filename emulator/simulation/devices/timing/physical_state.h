#pragma once

#include <optional>

#include "emulator/scenario/device_spec.h"
#include "emulator/simulation/devices/device_context.h"

namespace nnemu {

// A first-order thermal model, in which heat follows the load with a time constant. It ignores ambient
// temperature, heat from other devices, and the lower heat output of a throttled device.
class ThermalModel {
 public:
  explicit ThermalModel(const Heat& spec) : spec_(spec) {}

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

// Tracks the effects of a device's past load: whether it is asleep, how hot it is and how much energy it has
// used. A device starts asleep and cold.
class PhysicalState {
 public:
  explicit PhysicalState(const DeviceContext& device);

  // Call this when a step takes a slot. It sets the step's `wake_up` and `heat`, and derives `throttled` from
  // its `compute`.
  void step_began(StepRan& step) {
    if (enabled_) apply_to(step);
  }
  void step_ended() {
    if (enabled_) set_busy(busy_ - 1);
  }

  std::optional<double> energy_joules() const;

 private:
  void apply_to(StepRan& step);
  Duration wake_up();
  void throttle(StepRan& step);
  void set_busy(std::uint32_t busy);

  const DeviceContext& device_;
  // False if the device has no `wake_up`, `heat` or `power`, so that there is nothing to track.
  bool enabled_;
  Random random_;
  // The number of slots that are in use.
  std::uint32_t busy_ = 0;
  // The last time at which a step took or left a slot. It is absent before the first step.
  std::optional<Time> last_busy_;
  Time awake_at_;
  std::optional<ThermalModel> thermal_model_;
  // The slowdown of the previous step. An incident is reported only when the slowdown increases.
  double slowdown_ = 1;
  std::optional<EnergyMeter> meter_;
};

}  // namespace nnemu
