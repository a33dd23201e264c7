#pragma once

#include <coroutine>
#include <exception>
#include <list>
#include <optional>
#include <utility>

#include "runtime/async/frame_cache.h"
#include "runtime/async/scheduler.h"

namespace nnemu {

// The result of a task that has none.
struct Done {};

// A coroutine for work that may wait for drivers. It starts when it is awaited or when start() is called, and
// it owns its coroutine frame. Resuming one costs a single indirect call.
//
// g++ 12 destroys a brace-initialised temporary twice if it appears inside a co_await expression, and
// mishandles co_await inside ?: and the short-circuit operators. Store such values in a variable first.
template <class T = Done>
class [[nodiscard]] Task {
 public:
  struct promise_type {
    struct ResumeCaller : std::suspend_always {
      static void await_suspend(std::coroutine_handle<promise_type> finished) noexcept {
        if (const std::coroutine_handle<> caller = finished.promise().caller) caller.resume();
      }
    };

    static void* operator new(std::size_t bytes) { return allocate_frame(bytes); }
    static void operator delete(void* frame, std::size_t bytes) { free_frame(frame, bytes); }

    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void return_value(T result) { value.emplace(std::move(result)); }
    void unhandled_exception() { exception = std::current_exception(); }

    std::coroutine_handle<> caller;
    std::optional<T> value;
    std::exception_ptr exception;
  };

  Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, {})) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  ~Task() {
    if (frame_) frame_.destroy();
  }

  // Runs the task up to its first wait. It must then stay alive until it is done or its world ends.
  void start() { frame_.resume(); }
  bool done() const { return frame_.done(); }

  // Returns the result of a task that is done, or rethrows its exception.
  T result() {
    if (frame_.promise().exception) std::rethrow_exception(frame_.promise().exception);
    return std::move(*frame_.promise().value);
  }

  // A task that finishes without waiting never suspends its caller, so long plans do not deepen the stack.
  bool await_ready() {
    start();
    return done();
  }
  void await_suspend(std::coroutine_handle<> caller) { frame_.promise().caller = caller; }
  T await_resume() { return result(); }

 private:
  explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}

  std::coroutine_handle<promise_type> frame_;
};

// Suspends a task for a duration: `co_await Sleep(scheduler, delay)`.
class Sleep : public std::suspend_always {
 public:
  Sleep(Scheduler& scheduler, Duration delay) : scheduler_(scheduler), delay_(delay) {}
  void await_suspend(std::coroutine_handle<> sleeper) {
    const auto resume = [](void* frame, std::uint64_t) {
      std::coroutine_handle<>::from_address(frame).resume();
    };
    scheduler_.schedule_call(delay_, resume, sleeper.address(), 0);
  }

 private:
  Scheduler& scheduler_;
  Duration delay_;
};

// Owns tasks that nobody awaits. An exception from one of them is rethrown by the scheduler's loop.
class BackgroundTasks {
 public:
  explicit BackgroundTasks(Scheduler& scheduler) : scheduler_(scheduler) {}

  void start(Task<> task);
  // Destroys the unfinished tasks. Nothing may resume them afterwards.
  void clear() { tasks_.clear(); }

 private:
  using Entry = std::list<std::optional<Task<>>>::iterator;

  // Suspends a finished task and then destroys it, because only a suspended frame may be destroyed.
  struct DestroySelf : std::suspend_always {
    BackgroundTasks* owner;
    Entry entry;
    void await_suspend(std::coroutine_handle<>) const { owner->tasks_.erase(entry); }
  };

  Task<> run_detached(Task<> task, Entry entry);

  Scheduler& scheduler_;
  std::list<std::optional<Task<>>> tasks_;
};

}  // namespace nnemu
