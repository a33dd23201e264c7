#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "emulator/report/tally/latency_tally.h"

namespace nnemu {

// Adds up one device's calls, steps and incidents into its DeviceReport.
class DeviceTally {
 public:
  DeviceTally(const DeviceSpec& spec, const PhoneSpec& phone);

  const std::string& name() const { return report_.name; }
  // Returns the power that one busy slot draws, if the scenario gives it.
  std::optional<double> slot_watts() const { return slot_watts_; }
  std::uint32_t slots() const { return report_.slots; }
  bool can_throttle() const { return can_throttle_; }
  // Returns the total time for which the steps that have ended held their slots.
  const DurationSum& held() const { return held_; }
  std::uint64_t calls(Call call) const { return calls_[position(call)]; }

  void add(const CallEnded& call) {
    ++calls_[position(call.call)];
    if (call.status != DriverStatus::kNone) add_error(call);
  }
  void add(const StepRan& step) {
    ++report_.steps;
    held_.add(step.phases.held());
    report_.longest_queue = std::max(report_.longest_queue, step.queue_length);
    report_.peak_heat = std::max(report_.peak_heat, step.heat);
  }
  void add(const DeviceIncident& incident);

  DeviceReport report(Duration run, const DeviceTotals& totals) const;

 private:
  void add_error(const CallEnded& call);

  DeviceReport report_;
  DurationSum held_;
  std::optional<double> slot_watts_;
  bool can_throttle_;
  // Counts the calls of each kind. kWait is the last value of Call.
  std::array<std::uint64_t, position(Call::kWait) + 1> calls_{};
};

}  // namespace nnemu
