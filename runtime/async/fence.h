#pragma once

#include <coroutine>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/async/task.h"
#include "runtime/core/status.h"

namespace nnemu {

// A one-shot synchronisation point, like a Linux sync fence. It signals once, with success or an error.
class Fence {
 public:
  enum class State { kPending, kSignalled, kError };

  State state() const { return state_; }
  bool pending() const { return state_ == State::kPending; }

  // Runs the waiters inside this call, in the order they were added. Later calls have no effect.
  void signal(State state = State::kSignalled);

  // Adds a waiter, which runs immediately if the fence has already signalled.
  void on_signal(std::function<void()> waiter);

 private:
  State state_ = State::kPending;
  std::vector<std::function<void()>> waiters_;
};

using SharedFence = std::shared_ptr<Fence>;

// Awaits a fence. `co_await Signal(fence)` returns true if it signalled without an error.
class Signal {
 public:
  explicit Signal(Fence& fence) : fence_(fence) {}
  bool await_ready() const { return !fence_.pending(); }
  void await_suspend(std::coroutine_handle<> waiter) {
    fence_.on_signal([waiter] { waiter.resume(); });
  }
  bool await_resume() const { return fence_.state() == Fence::State::kSignalled; }

 private:
  Fence& fence_;
};

// Waits for the fences in order. Returns OP_FAILED at the first one that signals an error.
Task<Status> wait_for_all(std::vector<SharedFence> fences);

// Returns a fence that signals with the state of `last`, but not before `earlier` has signalled. A null fence
// counts as already signalled.
SharedFence not_before(const SharedFence& earlier, const SharedFence& last);

}  // namespace nnemu
