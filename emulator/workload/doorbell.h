#pragma once

#include <coroutine>
#include <utility>

namespace nnemu {

// Wakes the one task that waits on it, if there is one: while (!condition) co_await doorbell.ring_heard();
class Doorbell {
 public:
  struct Wait : std::suspend_always {
    Doorbell* doorbell;
    void await_suspend(std::coroutine_handle<> waiter) const { doorbell->waiter_ = waiter; }
  };

  Wait ring_heard() { return {{}, this}; }

  void ring() {
    if (const std::coroutine_handle<> waiter = std::exchange(waiter_, {})) waiter.resume();
  }

 private:
  std::coroutine_handle<> waiter_;
};

}  // namespace nnemu
