#pragma once

#include <coroutine>
#include <utility>

namespace nnemu {

// A condition variable for a single task: while (!condition) co_await changed.wait();
class AsyncCondition {
 public:
  struct Wait : std::suspend_always {
    AsyncCondition* condition;
    void await_suspend(std::coroutine_handle<> waiter) const { condition->waiter_ = waiter; }
  };

  Wait wait() { return {{}, this}; }

  // Resumes the waiting task at once, if there is one.
  void notify() {
    if (const std::coroutine_handle<> waiter = std::exchange(waiter_, {})) waiter.resume();
  }

 private:
  std::coroutine_handle<> waiter_;
};

}  // namespace nnemu
