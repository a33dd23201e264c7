#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "runtime/async/scheduler.h"
#include "runtime/core/names.h"

namespace nnemu {

class Fence;

enum class Clock { kVirtual, kReal };
Names<Clock> names_of(Clock);

// One ordered queue of actions that an Asio io_context drains. Under the virtual clock it jumps from one to
// the next; under the real clock a steady timer paces it. Scheduling past the end of time throws InputError,
// and so does running very many actions without time passing.
class Loop final : public Scheduler {
 public:
  using Condition = std::function<bool()>;

  // With `shuffle_seed`, actions due at the same time run in a seeded random order.
  explicit Loop(Clock clock = Clock::kVirtual, std::optional<std::uint64_t> shuffle_seed = {},
                std::uint64_t most_actions_in_an_instant = 100'000'000);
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

  // As run_until, but false as soon as it would have to sleep.
  bool run_ready(const Condition& done);
  // Under the real clock, runs what is due and moves now() up to the wall clock.
  void catch_up();

  // Lets other threads use the loop while one sleeps in it.
  class Lock {
   public:
    virtual ~Lock() = default;
    virtual void lock() = 0;
    virtual void unlock() = 0;
  };
  // As run_until, with `lock` released during each sleep. One thread at a time. Another thread may yet bring
  // work, so it returns only when `done` holds.
  void serve_until(const Condition& done, Lock& lock);
  // Makes a sleeping serve_until look again. Call it with the lock held.
  void interrupt();
  // Call it in the child of a fork, where no thread sleeps in the loop any more.
  void forget_sleeper();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace nnemu
