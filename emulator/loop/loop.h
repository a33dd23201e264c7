#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "runtime/async/scheduler.h"
#include "runtime/core/names.h"

namespace nnemu {

enum class Clock { kVirtual, kReal };
Names<Clock> names_of(Clock);

// One ordered queue of actions that an Asio io_context drains. Under the virtual clock it jumps from one to
// the next; under the real clock a steady timer paces it. Scheduling past the end of time throws InputError,
// and so does running very many actions without time passing.
class Loop final : public Scheduler {
 public:
  // With `shuffle_seed`, actions due at the same time run in a seeded random order.
  explicit Loop(Clock clock = Clock::kVirtual, std::optional<std::uint64_t> shuffle_seed = {});
  ~Loop() override;

  void schedule(Duration delay, Action action) override;

  // Runs until nothing more can happen.
  void run();
  // Runs until `done` holds, which is tested after each action. False if nothing more can happen before that.
  bool run_until(const std::function<bool()>& done);
  // Runs all that is due within `duration`, and moves the clock to its end.
  void run_for(Duration duration);

  // Drops every pending action.
  void clear();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace nnemu
