#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "emulator/report/tally/device_tally.h"
#include "emulator/report/tally/executions.h"
#include "emulator/report/tally/latency_tally.h"
#include "emulator/report/tally/rate_tally.h"

namespace nnemu {

// Holds the latest death of each driver. A stream looks here at its next event, so that a death costs the
// same however many streams there are.
struct Deaths {
  struct Death {
    std::uint64_t number = 0;
    Time time;
  };

  void add(const std::string& device, Time time) { latest[device] = {++count, time}; }

  std::uint64_t count = 0;
  std::map<std::string, Death> latest;
};

// Adds up one stream's compilations and executions into its StreamReport.
class StreamTally {
 public:
  // `outline` holds what is known before the run, such as the stream's name and deadline.
  StreamTally(StreamReport outline, Time start, RateTally rate = {})
      : report_(std::move(outline)), start_(start), rate_(std::move(rate)) {}

  const std::string& name() const { return report_.name; }
  std::uint64_t compilations() const { return report_.compiling.count; }

  void add(const CompilationEnded& compilation, const Deaths& deaths);
  // `device` must have counted the step already, and must outlive this tally.
  void add(const StepRan& step, const DeviceTally& device) {
    if (devices_.empty() || devices_.back().device != &device) note_device(device, step);
    if (step.phases.throttled > Duration::zero() && !throttled_at_) note_throttling(step);
    const std::optional<double> slot_watts = device.slot_watts();
    if (!step.unknown_cost.empty() && !report_.unknown_cost) report_.unknown_cost = step.unknown_cost;
    power_is_known_ &= slot_watts.has_value();
    if (slot_watts)
      joules_ += *slot_watts * step.power_share * std::chrono::duration<double>(step.phases.held()).count();
  }
  void add(const FellBack& fallback);
  // `record` is null if the execution was never seen to begin.
  void add(const ExecutionEnded& execution, const ExecutionRecord* record, const Deaths& deaths);
  void add(const ExecutionDropped& execution);
  void add(MismatchReport mismatch);
  // Takes an execution that has already been counted as ok, and counts it as wrong instead.
  void revise_to_wrong(double error);
  void driver_died(Time time);

  // `streams` supplies the names of the streams that this one waited for. `stuck` executions never ended.
  StreamReport report(std::span<const StreamTally> streams, std::uint64_t stuck = 0) const;

 private:
  // Holds a device's total time in slots before the stream's first step on it, and at the end of the stream's
  // latest execution.
  struct DeviceUse {
    const DeviceTally* device = nullptr;
    double nanoseconds_before = 0;
    DurationSum held_at_end;
  };

  void note_device(const DeviceTally& device, const StepRan& step);
  void note_throttling(const StepRan& step);
  std::optional<Bottleneck> busiest_device(Duration span) const;
  void notice_deaths(const Deaths& deaths);
  void add_success(const ExecutionEnded& execution);
  void add_times(const ExecutionRecord& record);

  StreamReport report_;
  Time start_;
  RateTally rate_;
  std::vector<DeviceUse> devices_;
  std::optional<Time> throttled_at_;
  LatencyTally latencies_;
  Timeline timeline_;
  StepTimes time_;
  DurationSum hung_;
  DurationSum later_compiles_;
  // The clients that this one waited behind in ascending order, and its waits for each. They are separate
  // lists so that a search reads little memory, which matters when thousands of streams take turns.
  std::vector<ClientIndex> blockers_;
  std::vector<DurationSum> waits_;
  double joules_ = 0;
  bool power_is_known_ = true;
  std::uint64_t deaths_noticed_ = 0;
  std::optional<Time> recovering_since_;
};

}  // namespace nnemu
