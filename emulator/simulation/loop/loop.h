#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "emulator/scenario/clock.h"
#include "runtime/async/scheduler.h"
#include "runtime/core/names.h"

namespace nnemu {

class Fence;
struct LoopWait;

// One ordered queue of actions that an Asio io_context drains. Under the virtual clock it jumps from one to
// the next; under the real clock a steady timer paces it. Scheduling past the end of time throws InputError,
// and so does running very many actions without time passing.
class Loop final : public Scheduler {
 public:
  using Condition = std::function<bool()>;

  // With `shuffle_seed`, actions due at the same time run in a seeded random order.
  explicit Loop(Clock clock = Clock::kVirtual, std::optional<std::uint64_t> shuffle_seed = {},
                std::uint64_t max_actions_in_an_instant = 100'000'000);
  ~Loop() override;

  void schedule(Duration delay, Action action) override;

  // Runs until nothing more can happen.
  void run();
  // Runs until `done` holds, which is tested after each action. False if nothing more can happen before that.
  bool run_until(const Condition& done);
  // Runs all that is due within `duration`, and moves the clock to its end.
  void run_for(Duration duration);

  // Drops every pending action.
  void clear();

  // What follows is for a program that lives outside the loop and calls into it.

  // A fence that signals when the descriptor becomes readable, or fails when it polls as an error or its
  // writer is gone. The loop watches a duplicate for as long as anybody holds the fence. Null, with errno
  // set, if the descriptor cannot be duplicated.
  std::shared_ptr<Fence> watch(int descriptor);
  // True if no action and no such fence is pending.
  bool idle();

  // As run_until, but false as soon as it would have to sleep, or to run an action that is due after `limit`.
  bool run_ready(const Condition& done, Time limit = Time::max());
  // Under the real clock, runs what is due and moves now() up to the wall clock.
  void catch_up();

  // These are for a caller that sleeps by its own means between calls of run_ready.
  std::optional<Time> next_action_time() const;
  LoopWait next_wait();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace nnemu
