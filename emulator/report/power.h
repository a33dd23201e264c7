#pragma once

#include <optional>
#include <vector>

#include "runtime/core/time.h"

// The part of a report that describes the whole phone's energy, battery and temperature.
namespace nnemu {

// `used` and `drain_per_hour` are shares of the capacity, so 0.12 is 12%.
struct BatteryReport {
  double capacity_joules = 0;
  double used = 0;
  double drain_per_hour = 0;
};

struct TemperaturePoint {
  Time time;
  double celsius = 0;
};

struct ThermalReport {
  double peak_celsius = 0;
  double final_celsius = 0;
  std::vector<double> thresholds;  // The temperatures at which the levels of throttling begin.
  // The time at which the phone first passed the lowest threshold.
  std::optional<Duration> throttled_after;
  // If the run ended before that, this is when it would pass it at the run's mean power, if it ever would.
  std::optional<Duration> projected_throttling;
  std::vector<TemperaturePoint> history;  // Holds a few hundred points at most.
};

struct PowerReport {
  // These are absent if no device's power is known, or if a step ran on a device whose power is not.
  std::optional<double> energy_joules;
  std::optional<double> mean_watts;  // The mean from the start of the first step to the end of the run.
  std::optional<BatteryReport> battery;
  std::optional<ThermalReport> thermal;
  bool is_guessed = false;  // True if a figure here rests on a number that is marked as guessed.
};

}  // namespace nnemu
