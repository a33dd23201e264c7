#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "emulator/report/tally/executions.h"
#include "emulator/report/tally/latency_tally.h"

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
  StreamTally(StreamReport outline, Time start) : report_(std::move(outline)), start_(start) {}

  const std::string& name() const { return report_.name; }
  std::uint64_t compilations() const { return report_.compiling.count; }

  void add(const CompilationEnded& compilation, const Deaths& deaths);
  // `slot_watts` is the power of one busy slot of the step's device, if that is known.
  void add(const StepRan& step, std::optional<double> slot_watts) {
    if (!step.unknown_cost.empty() && !report_.unknown_cost) report_.unknown_cost = step.unknown_cost;
    power_is_known_ &= slot_watts.has_value();
    if (slot_watts)
      joules_ += *slot_watts * step.power_share * std::chrono::duration<double>(step.phases.held()).count();
  }
  void add(const FellBack& fallback);
  // `record` is null if the execution was never seen to begin.
  void add(const ExecutionEnded& execution, const ExecutionRecord* record, const Deaths& deaths);
  void add(MismatchReport mismatch);
  // Takes an execution that has already been counted as ok, and counts it as wrong instead.
  void revise_to_wrong(double error);
  void driver_died(Time time);

  // `streams` supplies the names of the streams that this one waited for.
  StreamReport report(std::span<const StreamTally> streams) const;

 private:
  void notice_deaths(const Deaths& deaths);
  void add_success(const ExecutionEnded& execution);
  void add_times(const ExecutionRecord& record);

  StreamReport report_;
  Time start_;
  LatencyTally latencies_;
  Timeline timeline_;
  StepTimes time_;
  DurationSum hung_;
  DurationSum later_compiles_;
  std::map<ClientIndex, DurationSum> waits_;
  double joules_ = 0;
  bool power_is_known_ = true;
  std::uint64_t deaths_noticed_ = 0;
  std::optional<Time> recovering_since_;
};

}  // namespace nnemu
