#include "emulator/simulation/devices/timing/physical_state.h"

#include <cmath>

#include "emulator/simulation/devices/timing/phone_temperature.h"
#include "runtime/core/format.h"

namespace nnemu {

void ThermalModel::set_load(Time now, double load) {
  if (now > since_) {
    const double constants =
        static_cast<double>((now - since_).count()) / static_cast<double>(spec_.time_constant.count());
    heat_ = load_ + (heat_ - load_) * std::exp(-constants);
  }
  since_ = now;
  load_ = load;
}

const Heat::Throttle* ThermalModel::throttle() const {
  const Heat::Throttle* highest = nullptr;
  for (const Heat::Throttle& throttle : spec_.throttle) {
    if (heat_ > throttle.above) highest = &throttle;
  }
  return highest;
}

PhysicalState::PhysicalState(const DeviceContext& device)
    : device_(device),
      enabled_(device.spec.latency.wake_up || device.spec.heat || device.spec.power ||
               device.temperature != nullptr),
      random_(device.random_for("wake_up")) {
  if (device.spec.heat) thermal_model_.emplace(*device.spec.heat);
  if (device.spec.power) meter_.emplace(*device.spec.power);
}

std::optional<double> PhysicalState::energy_joules() const {
  if (!meter_) return std::nullopt;
  return meter_->joules(device_.now());
}

void PhysicalState::apply_to(StepRan& step) {
  if (device_.spec.latency.wake_up) step.phases.wake_up = wake_up();
  double slowdown = device_.temperature != nullptr ? slowdown_by_phone(step) : 1;
  count_step(step, 1);
  if (thermal_model_) slowdown *= slowdown_by_own_heat(step);
  if (slowdown != 1)
    step.phases.throttled = to_duration(static_cast<double>(step.phases.compute.count()) * (slowdown - 1));
}

// A step that takes another slot while the device is waking up waits for the rest of the wake-up time.
Duration PhysicalState::wake_up() {
  const WakeUp& spec = *device_.spec.latency.wake_up;
  const Time now = device_.now();
  const bool was_asleep = !last_busy_ || now - *last_busy_ > spec.after_idle;
  if (busy_ == 0 && was_asleep) awake_at_ = saturating_add(now, spec.takes.draw(random_));
  return std::max(awake_at_, now) - now;
}

double PhysicalState::slowdown_by_own_heat(StepRan& step) {
  const Heat::Throttle* throttle = thermal_model_->throttle();
  const double slowdown = throttle != nullptr ? throttle->slowdown : 1;
  if (throttle != nullptr && slowdown > slowdown_) {
    device_.report(
        DeviceIncident::Kind::kThrottled, step.origin,
        fmt::format("heat is above {}, so work takes {} times as long", throttle->above, slowdown));
  }
  slowdown_ = slowdown;
  step.heat = thermal_model_->heat();
  return slowdown;
}

// A phone that hovers at a threshold crosses it at almost every step, so each level is reported only once.
double PhysicalState::slowdown_by_phone(StepRan& step) {
  const Thermal::Throttle* level = device_.temperature->throttle(device_.now());
  if (level == nullptr) return 1;
  if (reported_level_ == nullptr || level->above > reported_level_->above) {
    reported_level_ = level;
    device_.report(DeviceIncident::Kind::kThrottled, step.origin,
                   fmt::format("the phone is above {:g} C, so work takes {:g} times as long", level->above,
                               level->slowdown));
  }
  step.power_share = level->power;
  return level->slowdown;
}

// `change` is 1 if the step takes its slot, and -1 if it leaves it.
void PhysicalState::count_step(const StepRan& step, int change) {
  const Time now = device_.now();
  busy_ += change;
  last_busy_ = now;
  if (thermal_model_) thermal_model_->set_load(now, static_cast<double>(busy_) / device_.spec.slots);
  if (!meter_) return;
  // Returning to exactly 0 keeps rounding errors from adding up.
  powered_slots_ = busy_ == 0 ? 0 : powered_slots_ + change * meter_->slot_load(step.power_share);
  const double watts_before = meter_->watts();
  meter_->set_load(now, powered_slots_ / device_.spec.slots);
  if (device_.temperature != nullptr) device_.temperature->add_power(now, meter_->watts() - watts_before);
}

}  // namespace nnemu
