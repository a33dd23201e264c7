#include "emulator/simulation/devices/timing/physical_state.h"

#include <cmath>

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
      enabled_(device.spec.latency.wake_up || device.spec.heat || device.spec.power),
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
  set_busy(busy_ + 1);
  if (thermal_model_) throttle(step);
}

// A step that takes another slot while the device is waking up waits for the rest of the wake-up time.
Duration PhysicalState::wake_up() {
  const WakeUp& spec = *device_.spec.latency.wake_up;
  const Time now = device_.now();
  const bool was_asleep = !last_busy_ || now - *last_busy_ > spec.after_idle;
  if (busy_ == 0 && was_asleep) awake_at_ = saturating_add(now, spec.takes.draw(random_));
  return std::max(awake_at_, now) - now;
}

void PhysicalState::throttle(StepRan& step) {
  const Heat::Throttle* throttle = thermal_model_->throttle();
  const double slowdown = throttle != nullptr ? throttle->slowdown : 1;
  if (throttle != nullptr && slowdown > slowdown_) {
    device_.report(
        DeviceIncident::Kind::kThrottled, step.origin,
        fmt::format("heat is above {}, so work takes {} times as long", throttle->above, slowdown));
  }
  slowdown_ = slowdown;
  step.heat = thermal_model_->heat();
  step.phases.throttled = to_duration(static_cast<double>(step.phases.compute.count()) * (slowdown - 1));
}

void PhysicalState::set_busy(std::uint32_t busy) {
  const Time now = device_.now();
  const double load = static_cast<double>(busy) / device_.spec.slots;
  busy_ = busy;
  last_busy_ = now;
  if (thermal_model_) thermal_model_->set_load(now, load);
  if (meter_) meter_->set_load(now, load);
}

}  // namespace nnemu
