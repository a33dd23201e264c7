#pragma once

#include <optional>
#include <vector>

#include "cpu_ref/executor.h"
#include "emulator/simulation/devices/timing/latency_model.h"

namespace nnemu {

// A step that does anything takes a nanosecond at least, so that a run of them moves the clock.
inline Duration to_step_duration(double nanoseconds) {
  return nanoseconds > 0 && nanoseconds < 1 ? Duration(1) : to_duration(nanoseconds);
}

// The time of a step whose operations are known before it runs, summed once.
class StaticTime {
 public:
  void add(const OperationTime& operation);

  Duration draw(Random& random) const {
    Duration total = fixed_;
    for (const Distribution* varying : varying_)
      total = std::min(total + varying->draw(random), kLongestDuration);
    return total;
  }

 private:
  double exact_ = 0;
  Duration fixed_{};
  std::vector<const Distribution*> varying_;
};

// Adds up the time of one run, operation by operation, and ends the run when it passes a limit.
class StepTimer final : public cpu::RunObserver {
 public:
  // No operation starts once `deadline_in` has passed. One that is running is not cut short.
  StepTimer(const LatencyModel& latency, Random& random, Duration loop_timeout,
            std::optional<Duration> deadline_in)
      : latency_(latency), random_(random), loop_timeout_(loop_timeout), deadline_in_(deadline_in) {}

  Status add(const OperationTime& operation);

  Duration elapsed() const { return to_step_duration(elapsed_); }
  // True if the same run would take the same time again.
  bool is_repeatable() const { return repeatable_; }

  Status operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                       std::span<std::byte* const> outputs) override;
  bool reads_values() const override { return false; }
  void loop_entered() override { loops_.push_back({elapsed_, elapsed_}); }
  Status loop_continues() override;
  void loop_left() override { loops_.pop_back(); }

 private:
  struct OpenLoop {
    double entered;
    double round_began;
  };

  const LatencyModel& latency_;
  Random& random_;
  Duration loop_timeout_;
  std::optional<Duration> deadline_in_;
  double elapsed_ = 0;  // Nanoseconds.
  bool repeatable_ = true;
  std::vector<OpenLoop> loops_;
};

}  // namespace nnemu
