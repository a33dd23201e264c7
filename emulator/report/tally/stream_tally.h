#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "emulator/report/tally/latency_tally.h"
#include "emulator/report/tally/step_times.h"

namespace nnemu {

// The latest death of each driver. Streams look here when they next do something, so that a death costs the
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

class StreamTally {
 public:
  // `outline` holds what is known before the run, such as the stream's name and deadline.
  StreamTally(StreamReport outline, Time start) : report_(std::move(outline)), start_(start) {}

  const std::string& name() const { return report_.name; }
  std::uint64_t compilations() const { return report_.compiling.count; }

  void add(const CompilationEnded& compilation, const std::vector<StepReport>& steps, const Deaths& deaths);
  // `slot_watts` is the power of one busy slot of the step's device, if that is known.
  void add(const StepRan& step, std::optional<double> slot_watts);
  void add(const FellBack& fallback);
  void add(const ExecutionEnded& execution, const Deaths& deaths);
  void add(DepartureReport departure);
  // Counts as wrong an execution that has already ended as ok.
  void revise_to_wrong(double error);
  void driver_died(Time time);

  // `streams` gives the names of those that it waited for.
  StreamReport report(std::span<const StreamTally> streams) const;

 private:
  // The steps of one execution so far.
  struct ExecutionTimes {
    void clear();

    StepTimes steps;
    DurationSum hung;
    std::vector<std::pair<ClientIndex, DurationSum>> waits;  // By the stream that held the slot.
  };

  void notice_deaths(const Deaths& deaths);
  void add_success(const ExecutionEnded& execution);
  void add_times(const ExecutionTimes& times);

  StreamReport report_;
  Time start_;
  LatencyTally latencies_;
  Timeline timeline_;
  UnfinishedSums<ExecutionTimes> unfinished_;
  StepTimes time_;
  DurationSum hung_;
  DurationSum later_compiles_;
  std::map<ClientIndex, DurationSum> waits_;
  double joules_ = 0;
  bool power_is_known_ = true;
  std::uint64_t deaths_noticed_ = 0;
  std::optional<Time> hurt_since_;
};

}  // namespace nnemu
