#pragma once

#include <optional>
#include <vector>

#include "cpu_ref/executor.h"
#include "emulator/simulation/devices/timing/latency_model.h"

namespace nnemu {

// Rounds a step's time. A step that does any work takes at least 1 ns, so that a sequence of steps advances
// the clock.
inline Duration to_step_duration(double nanoseconds) {
  return nanoseconds > 0 && nanoseconds < 1 ? Duration(1) : to_duration(nanoseconds);
}

// The time of a step whose operations are known before it runs. The fixed times are added up only once.
class StaticTime {
 public:
  void add(const OperationTime& operation);

  Duration draw(Random& random) const {
    Duration total = fixed_;
    for (const Distribution* varying : varying_)
      total = std::min(total + varying->draw(random), kLongestDuration);
    return total;
  }
  // Returns the bytes that one run moves to and from main memory.
  double traffic() const { return traffic_; }

 private:
  // The sum of the fixed times in nanoseconds. `fixed_` is the same sum, rounded.
  double exact_ = 0;
  Duration fixed_{};
  double traffic_ = 0;
  std::vector<const Distribution*> varying_;
};

// Adds up the time of one run, operation by operation, and stops the run when it passes its deadline or loop
// timeout.
class StepTimer final : public cpu::RunObserver {
 public:
  // No operation starts once `deadline_in` has passed, but a running operation is not interrupted.
  StepTimer(const LatencyModel& latency, Random& random, Duration loop_timeout,
            std::optional<Duration> deadline_in)
      : latency_(latency), random_(random), loop_timeout_(loop_timeout), deadline_in_(deadline_in) {}

  Status add(const OperationTime& operation);
  // Call this if the times of the model's nodes have been added already. From then on, the operations of
  // `model` add no time of their own. The time of the models that an IF or WHILE runs is kept only if that
  // operation's entry in `counted` is true. `counted` is indexed by OperationIndex. Both arguments must
  // outlive the timer.
  void count_only(const Model& model, const std::vector<bool>& counted) {
    main_model_ = &model;
    counted_ = &counted;
    before_operation_ = elapsed_;
  }

  // These three are the parts of operation_ran(), for a caller that keeps loads and times to use again.
  ops::OperationLoad load_of(const Model& model, const OperationView& operation) const;
  OperationTime time_of(const Model& model, OperationIndex index, const ops::OperationLoad& load) const;
  Status add(const Model& model, OperationIndex index, const OperationTime& time);
  // Call this if the innermost loop will repeat its latest iteration for ever. If times are not random, it
  // adds all but the last iterations before the timeout or deadline.
  void skip_iterations();

  Duration elapsed() const { return to_step_duration(elapsed_); }
  // Returns true if the same run would take the same time again.
  bool is_repeatable() const { return repeatable_; }

  Status operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                       std::span<std::byte* const> outputs) override;
  bool reads_values() const override { return false; }
  void loop_entered() override { loops_.push_back({elapsed_, elapsed_}); }
  Status loop_continues() override;
  void loop_left() override { loops_.pop_back(); }

 private:
  // A WHILE loop that is running. The first two fields are earlier values of `elapsed_`.
  struct OpenLoop {
    double entered;
    double iteration_began;
    double iteration_length = 0;
  };

  const LatencyModel& latency_;
  Random& random_;
  Duration loop_timeout_;
  std::optional<Duration> deadline_in_;
  double elapsed_ = 0;  // The time so far, in nanoseconds.
  bool repeatable_ = true;
  std::vector<OpenLoop> loops_;
  const Model* main_model_ = nullptr;
  const std::vector<bool>* counted_ = nullptr;
  double before_operation_ = 0;  // The time at which the main model's current operation began.
};

}  // namespace nnemu
