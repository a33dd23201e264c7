#include "emulator/report/text/phone.h"

#include "emulator/report/stages.h"
#include "emulator/report/text/style.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

std::string describe_battery(const BatteryReport& battery) {
  std::string text = fmt::format("{} in an hour at that power", percent(battery.drain_per_hour));
  if (battery.drain_per_hour > 0) text += fmt::format(", so it lasts {:.1f} h", 1 / battery.drain_per_hour);
  if (battery.used > 1) text += "; it would be empty before the run ends";
  return text;
}

std::string describe_temperature(const ThermalReport& thermal, bool power_is_known) {
  std::string peak = fmt::format("peak {:.1f} C", thermal.peak_celsius);
  if (!power_is_known) return peak + ", without the heat of devices that have no `power`";
  if (thermal.thresholds.empty()) return peak;
  const double threshold = thermal.thresholds.front();
  if (thermal.throttled_after)
    return fmt::format("{}; throttling began at {:g} C, after {}", peak, threshold,
                       to_string(*thermal.throttled_after));
  if (thermal.projected_throttling) {
    return fmt::format("{}; at that power, throttling would begin at {:g} C, after {}", peak, threshold,
                       to_string(*thermal.projected_throttling));
  }
  return fmt::format("{}; at that power it never reaches {:g} C, where throttling begins", peak, threshold);
}

}  // namespace

std::vector<std::string> describe_estimate(const StreamReport& stream) {
  std::vector<std::string> lines;
  if (stream.estimate)
    lines.push_back(fmt::format("80% range for a real phone's p50: {}", to_string(*stream.estimate)));
  for (const Caveat& caveat : stream.caveats) lines.push_back(describe(caveat));
  return lines;
}

std::vector<FindingLine> describe_power(const Report& report) {
  const PowerReport& power = report.power;
  std::vector<FindingLine> lines;
  if (report.phone.empty() && !power.battery && !power.thermal) return lines;
  if (has_unknown_cost(report)) return {{"energy", "unknown, because the cost of an operator is unknown"}};
  if (power.energy_joules && power.mean_watts) {
    lines.push_back({"energy", fmt::format("{} in all, and a mean of {:.2f} W once the work began",
                                           energy_text(*power.energy_joules), *power.mean_watts)});
  }
  if (power.battery)
    lines.push_back({"battery", describe_battery(*power.battery),
                     power.battery->used > 1 ? Tone::kWarning : Tone::kPlain});
  if (power.thermal) {
    lines.push_back({"temperature", describe_temperature(*power.thermal, power.energy_joules.has_value()),
                     power.thermal->throttled_after ? Tone::kWarning : Tone::kPlain});
  }
  if (power.is_guessed && !lines.empty())
    lines.push_back({"basis", "these rest on guesses, which `nnemu list --phone` shows", Tone::kFaint});
  return lines;
}

}  // namespace nnemu
