#include "emulator/simulation/devices/timing/phone_temperature.h"

#include <algorithm>
#include <cmath>

namespace nnemu {
namespace {

constexpr int kSamplesPerTimeConstant = 100;
// Samples are at least this fraction of the elapsed time apart, which bounds their number in any run.
constexpr int kSamplesPerElapsedTime = 1000;

double steady_celsius(const Thermal& thermal, double watts) {
  return thermal.ambient + thermal.resistance * watts;
}

}  // namespace

Power idle_power_of(const Scenario& scenario) {
  Power total = scenario.phone.base_power;
  for (std::size_t at = 0; at < scenario.device_count(); ++at) {
    if (const auto& power = scenario.device(static_cast<DeviceIndex>(at)).power)
      total.watts += power->idle.watts;
  }
  return total;
}

std::optional<Duration> time_to_warm(const Thermal& thermal, Power power, double from, double to) {
  if (from > to) return Duration::zero();
  const double steady = steady_celsius(thermal, power.watts);
  if (steady <= to) return std::nullopt;
  return to_duration(static_cast<double>(thermal.time_constant.count()) *
                     std::log((steady - from) / (steady - to)));
}

PhoneTemperature::PhoneTemperature(const Scenario& scenario, const EventStream& events)
    : spec_(scenario.phone.thermal.value()),
      events_(events),
      watts_(idle_power_of(scenario).watts),
      celsius_(spec_.start.value_or(spec_.ambient)),
      peak_(celsius_) {}

const Thermal::Throttle* PhoneTemperature::throttle(Time now) {
  advance(now);
  const std::uint32_t passed = level();
  return passed > 0 ? &spec_.throttle[passed - 1] : nullptr;
}

void PhoneTemperature::sample(Time now) {
  advance(now);
  send_sample();
}

std::uint32_t PhoneTemperature::level() const {
  std::uint32_t passed = 0;
  while (passed < spec_.throttle.size() && celsius_ > spec_.throttle[passed].above) ++passed;
  return passed;
}

void PhoneTemperature::advance(Time now) {
  while (next_sample_ < now) {
    integrate(next_sample_);
    send_sample();
    next_sample_ = saturating_add(
        next_sample_, std::max({spec_.time_constant / kSamplesPerTimeConstant,
                                since_.time_since_epoch() / kSamplesPerElapsedTime, Duration(1)}));
  }
  if (now > since_) integrate(now);
}

// The temperature only rises or only falls while the power is constant, so its peak is at one end.
void PhoneTemperature::integrate(Time until) {
  const double steady = steady_celsius(spec_, watts_);
  const double constants =
      static_cast<double>((until - since_).count()) / static_cast<double>(spec_.time_constant.count());
  const double next = celsius_ - (steady - celsius_) * std::expm1(-constants);
  while (highest_level_ < spec_.throttle.size() && next > spec_.throttle[highest_level_].above) {
    const double threshold = std::max(spec_.throttle[highest_level_++].above, celsius_);
    const Duration after = time_to_warm(spec_, {watts_}, celsius_, threshold).value_or(Duration::zero());
    events_.send(TemperatureSampled{since_ + std::min(after, until - since_), threshold,
                                    std::max(peak_, threshold), highest_level_});
  }
  since_ = until;
  celsius_ = next;
  peak_ = std::max(peak_, next);
}

}  // namespace nnemu
