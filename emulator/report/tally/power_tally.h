#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "emulator/report/report.h"

namespace nnemu {

// Adds up the whole phone's energy, battery use and temperature into its PowerReport.
class PowerTally {
 public:
  explicit PowerTally(const Scenario& scenario);

  void add(const StepRan& step) { first_step_ = std::min(first_step_, step.began); }
  void add(const TemperatureSampled& sample);

  PowerReport report(Duration run, std::span<const DeviceReport> devices) const;

 private:
  ThermalReport thermal_report(const Thermal& thermal, std::optional<double> mean_watts) const;

  PhoneSpec phone_;
  Power idle_;
  bool is_guessed_ = false;
  Time first_step_ = Time::max();
  std::optional<TemperaturePoint> latest_;
  double peak_celsius_ = 0;
  std::optional<Duration> throttled_after_;
  // The points are at least `spacing_` apart, which doubles whenever there are too many.
  std::vector<TemperaturePoint> history_;
  Duration spacing_{1};
};

}  // namespace nnemu
