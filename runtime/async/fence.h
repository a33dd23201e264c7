#pragma once

#include <coroutine>
#include <functional>
#include <memory>
#include <vector>

namespace nnemu {

// Signals once, cleanly or with an error.
class Fence {
 public:
  enum class State { kPending, kSignalled, kError };

  State state() const { return state_; }
  bool pending() const { return state_ == State::kPending; }

  // Runs the waiters inside this call, in the order they came. Only the first call counts.
  void signal(State state = State::kSignalled);

  // Runs `waiter` at once if the fence has already signalled.
  void on_signal(std::function<void()> waiter);

 private:
  State state_ = State::kPending;
  std::vector<std::function<void()>> waiters_;
};

using SharedFence = std::shared_ptr<Fence>;

// co_await Signal(fence) is true if it signalled cleanly.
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

}  // namespace nnemu
