#include "emulator/simulation/devices/timing/condition.h"

namespace nnemu {

Condition::Condition(const DeviceContext& device)
    : device_(device),
      matters_(device.spec.latency.wake_up || device.spec.heat || device.spec.power),
      random_(device.random_for("wake_up")) {
  if (device.spec.heat) thermometer_.emplace(*device.spec.heat);
  if (device.spec.power) meter_.emplace(*device.spec.power);
}

std::optional<double> Condition::energy_joules() const {
  if (!meter_) return std::nullopt;
  return meter_->joules(device_.now());
}

void Condition::apply_to(StepRan& step) {
  if (device_.spec.latency.wake_up) step.phases.wake_up = wake_up();
  set_busy(busy_ + 1);
  if (thermometer_) throttle(step);
}

// A step that takes another slot while the device is waking up waits for the rest of the wake-up time.
Duration Condition::wake_up() {
  const WakeUp& spec = *device_.spec.latency.wake_up;
  const Time now = device_.now();
  const bool was_asleep = !last_busy_ || now - *last_busy_ > spec.after_idle;
  if (busy_ == 0 && was_asleep) awake_at_ = saturating_add(now, spec.takes.draw(random_));
  return std::max(awake_at_, now) - now;
}

void Condition::throttle(StepRan& step) {
  const Heat::Throttle* throttle = thermometer_->throttle();
  const double slowdown = throttle != nullptr ? throttle->slowdown : 1;
  if (throttle != nullptr && slowdown > slowdown_) {
    device_.report(
        DeviceIncident::Kind::kThrottled, step.origin,
        fmt::format("heat is above {}, so work takes {} times as long", throttle->above, slowdown));
  }
  slowdown_ = slowdown;
  step.heat = thermometer_->heat();
  step.phases.throttled = to_duration(static_cast<double>(step.phases.compute.count()) * (slowdown - 1));
}

void Condition::set_busy(std::uint32_t busy) {
  const Time now = device_.now();
  const double load = static_cast<double>(busy) / device_.spec.slots;
  busy_ = busy;
  last_busy_ = now;
  if (thermometer_) thermometer_->set_load(now, load);
  if (meter_) meter_->set_load(now, load);
}

}  // namespace nnemu
