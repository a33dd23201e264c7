#pragma once

#include <map>
#include <span>

#include "emulator/report/tally/latency_tally.h"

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
  StreamTally(std::string name, std::string model, Time start)
      : report_{std::move(name), std::move(model)}, start_(start) {}

  const std::string& name() const { return report_.name; }
  std::uint64_t compilations() const { return report_.compiling.count; }

  void add(const CompilationEnded& compilation, const std::vector<StepReport>& steps, const Deaths& deaths);
  void add(const StepRan& step);
  void add(const FellBack& fallback);
  void add(const ExecutionEnded& execution, const Deaths& deaths);
  void add(DepartureReport departure);
  void driver_died(Time time);

  // `streams` gives the names of those that it waited for.
  StreamReport report(std::span<const StreamTally> streams) const;

 private:
  struct TimeSums {
    DurationSum dispatch, transfer, fence_wait, slot_wait, compile, wake_up, reload, compute, throttled;
  };

  void notice_deaths(const Deaths& deaths);
  void add_success(const ExecutionEnded& execution);

  StreamReport report_;
  Time start_;
  LatencyTally latencies_;
  Timeline timeline_;
  TimeSums time_;
  DurationSum hung_;
  DurationSum later_compiles_;
  std::map<ClientIndex, DurationSum> waits_;
  std::uint64_t deaths_noticed_ = 0;
  std::optional<Time> hurt_since_;
};

}  // namespace nnemu
