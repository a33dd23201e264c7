#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "emulator/scenario/device_spec.h"
#include "emulator/simulation/devices/device_context.h"

namespace nnemu {

// Models a device's own `heat`, which follows its load with a time constant. Unlike PhoneTemperature, it
// ignores the ambient temperature, heat from other devices, and the lower heat output of a throttled device.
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
// slots busy. The model ignores transfers, and compilation in prepare calls.
class EnergyMeter {
 public:
  explicit EnergyMeter(const PowerDraw& power) : power_(power) {}

  // `load` says where the power lies from `now` on, from 0 for `idle` to 1 for `active`.
  void set_load(Time now, double load) {
    joules_ = joules(now);
    since_ = now;
    load_ = load;
  }

  double watts() const { return power_.idle.watts + (power_.active.watts - power_.idle.watts) * load_; }
  double joules(Time now) const {
    return joules_ + watts() * std::chrono::duration<double>(now - since_).count();
  }

  // Returns the fraction of a slot's usual load that remains if its active power falls to `power_share`.
  double slot_load(double power_share) const {
    const double span = power_.active.watts - power_.idle.watts;
    if (power_share == 1 || span <= 0) return 1;
    return std::max(power_.active.watts * power_share - power_.idle.watts, 0.0) / span;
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

  // Call this when a step takes a slot. It sets the step's `wake_up`, `heat` and `power_share`, and derives
  // `throttled` from its `compute`.
  void step_began(StepRan& step) {
    if (enabled_) apply_to(step);
  }
  void step_ended(const StepRan& step) {
    if (enabled_) count_step(step, -1);
  }

  std::optional<double> energy_joules() const;

 private:
  void apply_to(StepRan& step);
  Duration wake_up();
  double slowdown_by_own_heat(StepRan& step);
  double slowdown_by_phone(StepRan& step);
  void count_step(const StepRan& step, int change);

  const DeviceContext& device_;
  // False if the device has no `wake_up`, `heat` or `power`, and the phone has no `thermal`.
  bool enabled_;
  Random random_;
  // The number of slots that are in use.
  std::uint32_t busy_ = 0;
  double powered_slots_ = 0;  // The same number, with a throttled slot counted as less than one.
  // The last time at which a step took or left a slot. It is absent before the first step.
  std::optional<Time> last_busy_;
  Time awake_at_;
  std::optional<ThermalModel> thermal_model_;
  // The slowdown of the previous step. An incident is reported only when the slowdown increases.
  double slowdown_ = 1;
  // The highest level of the phone's throttling that this device has reported.
  const Thermal::Throttle* reported_level_ = nullptr;
  std::optional<EnergyMeter> meter_;
};

}  // namespace nnemu
