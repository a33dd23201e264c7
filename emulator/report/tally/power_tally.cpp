#include "emulator/report/tally/power_tally.h"

#include <chrono>
#include <string_view>
#include <utility>

#include "emulator/simulation/devices/timing/phone_temperature.h"

namespace nnemu {
namespace {

constexpr std::size_t kMostTemperaturePoints = 400;
constexpr double kSecondsInHour = 3600;

double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

bool has_guess_under(const Figures& figures, std::string_view prefix) {
  return std::ranges::any_of(figures, [&](const auto& entry) {
    return entry.second.basis == Basis::kGuessed && is_under(entry.first, prefix);
  });
}

// Returns nothing if no device's power is known, or if a device did work and its power is not.
std::optional<double> energy_of(std::span<const DeviceReport> devices) {
  std::optional<double> joules;
  for (const DeviceReport& device : devices) {
    if (device.totals.energy_joules) {
      joules = joules.value_or(0) + *device.totals.energy_joules;
    } else if (device.steps > 0) {
      return std::nullopt;
    }
  }
  return joules;
}

}  // namespace

PowerTally::PowerTally(const Scenario& scenario) : phone_(scenario.phone), idle_(idle_power_of(scenario)) {
  for (const std::string_view key : {"base_power", "battery", "thermal"})
    is_guessed_ |= has_guess_under(phone_.figures, key);
  for (std::size_t at = 0; at < scenario.device_count(); ++at)
    is_guessed_ |= has_guess_under(scenario.device(static_cast<DeviceIndex>(at)).figures, "power");
}

void PowerTally::add(const TemperatureSampled& sample) {
  peak_celsius_ = latest_ ? std::max(peak_celsius_, sample.peak_celsius) : sample.peak_celsius;
  latest_ = {sample.time, sample.celsius};
  if (sample.level > 0 && !throttled_after_) throttled_after_ = sample.time.time_since_epoch();
  if (!history_.empty() && sample.time - history_.back().time < spacing_) return;
  history_.push_back(*latest_);
  if (history_.size() < kMostTemperaturePoints) return;
  spacing_ = 2 * ((history_.back().time - history_.front().time) / static_cast<int>(kMostTemperaturePoints));
  std::vector<TemperaturePoint> thinned = {history_.front()};
  for (const TemperaturePoint& point : history_) {
    if (point.time - thinned.back().time >= spacing_) thinned.push_back(point);
  }
  history_ = std::move(thinned);
}

PowerReport PowerTally::report(Duration run, std::span<const DeviceReport> devices) const {
  PowerReport power{.is_guessed = is_guessed_};
  if (const std::optional<double> of_devices = energy_of(devices)) {
    const double joules = *of_devices + phone_.base_power.watts * in_seconds(run);
    power.energy_joules = joules;
    // The phone idles while its models compile, which would dilute the mean of a short run.
    const Duration idle = first_step_ < Time(run) ? first_step_.time_since_epoch() : Duration::zero();
    if (run > idle) power.mean_watts = (joules - idle_.watts * in_seconds(idle)) / in_seconds(run - idle);
    if (phone_.battery && power.mean_watts) {
      const double capacity = phone_.battery->joules;
      power.battery = {capacity, joules / capacity, *power.mean_watts * kSecondsInHour / capacity};
    }
  }
  if (phone_.thermal && latest_) power.thermal = thermal_report(*phone_.thermal, power.mean_watts);
  return power;
}

ThermalReport PowerTally::thermal_report(const Thermal& thermal, std::optional<double> mean_watts) const {
  const TemperaturePoint last = latest_.value_or(TemperaturePoint());
  ThermalReport report{.peak_celsius = peak_celsius_,
                       .final_celsius = last.celsius,
                       .throttled_after = throttled_after_,
                       .history = history_};
  if (report.history.back().time < last.time) report.history.push_back(last);
  for (const Thermal::Throttle& level : thermal.throttle) report.thresholds.push_back(level.above);
  if (throttled_after_ || !mean_watts || report.thresholds.empty()) return report;
  if (const auto more = time_to_warm(thermal, {*mean_watts}, last.celsius, report.thresholds.front()))
    report.projected_throttling = saturating_add(last.time, *more).time_since_epoch();
  return report;
}

}  // namespace nnemu
