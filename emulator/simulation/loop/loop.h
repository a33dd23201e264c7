#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"
#include "emulator/scenario/clock.h"
#include "runtime/async/scheduler.h"
#include "runtime/core/names.h"

namespace nnemu {

class Fence;
struct LoopWait;

// The event loop: one queue of actions, ordered by time. With the virtual clock, time jumps from one action
// to the next. With the real clock, an Asio timer waits until each action is due. It throws InputError if an
// action is scheduled past the largest representable time, or if very many actions run without time passing.
class Loop final : public Scheduler {
 public:
  using Condition = std::function<bool()>;

  // With `shuffle_seed`, actions due at the same time run in a seeded random order.
  explicit Loop(Clock clock = Clock::kVirtual, std::optional<std::uint64_t> shuffle_seed = {},
                std::uint64_t max_actions_in_an_instant = 100'000'000);
  ~Loop() override;

  void schedule(Duration delay, Action action) override;
  void schedule_call(Duration delay, Function function, void* object, std::uint64_t argument) override;

  // Runs until no action and no external fence is pending.
  void run();
  // Runs until `done` returns true, which is checked after each action. Returns false if the loop runs out of
  // work first.
  bool run_until(const Condition& done);
  // Runs every action that is due within `duration`, and then moves the clock to the end of that period.
  void run_for(Duration duration);

  // Drops every pending action.
  void clear();

  // The functions below are for a real program, which runs outside the loop and calls into it.

  // Returns a fence that signals when the descriptor becomes readable. The fence fails if polling reports an
  // error or a hang-up. The loop watches a duplicate of the descriptor for as long as the fence has an owner.
  // Returns null, with errno set, if the descriptor cannot be duplicated.
  std::shared_ptr<Fence> watch(int descriptor);
  // Returns true if no action and no watched fence is pending.
  bool idle();

  // Works like run_until(), but returns false as soon as it would have to sleep or run an action that is due
  // after `limit`.
  bool run_ready(const Condition& done, Time limit = Time::max());
  // With the real clock, runs the actions that are due and advances now() to the wall clock.
  void catch_up();

  // These two functions let a caller do its own sleeping between calls of run_ready().
  std::optional<Time> next_action_time() const;
  LoopWait next_wait();

 private:
  class State;
  std::unique_ptr<State> state_;
};

[[noreturn]] void throw_too_long(std::string_view what, std::string_view name, const SourceLocation& where);

// Returns `duration`, or throws InputError if it was clamped to kLongestDuration, because waiting for a
// clamped duration would give a wrong time. `what` starts the message, as in "one step on" 'npu' would last
// too long.
Duration checked_duration(Duration duration, std::string_view what, const auto& device_or_stream) {
  if (duration >= kLongestDuration) throw_too_long(what, device_or_stream.name, device_or_stream.where);
  return duration;
}

}  // namespace nnemu
