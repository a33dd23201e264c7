#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "emulator/loop/loop.h"

namespace nnemu {

// Lets many threads share one loop. Whoever holds the gate may use the loop and all that runs on it. Of the
// threads that must wait, one sleeps in the loop and the rest queue behind it; none holds the gate meanwhile.
class Gate final : private Loop::Lock {
 public:
  // Holds the gate. A thread that already does may do so again.
  class Hold {
   public:
    explicit Hold(Gate& gate) : gate_(gate), outermost_(!gate.held_here()) {
      if (outermost_) gate_.lock();
    }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() {
      if (!outermost_) return;
      if (gate_.has_sleeper_) gate_.loop_.interrupt();
      gate_.release();
    }
    bool outermost() const { return outermost_; }

   private:
    Gate& gate_;
    bool outermost_;
  };

  // What a thread of the gate's own does for a program that makes no call.
  struct Errand {
    Loop::Condition wanted;      // It runs the loop while this holds,
    std::function<void()> then;  // and does this when that ends.
  };

  // `before_sleep` is called with the gate held, each time the loop has nothing to do just now.
  Gate(Loop& loop, std::function<void()> before_sleep, Errand errand);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() override;

  bool held_here() const { return holder_.load(std::memory_order_relaxed) == std::this_thread::get_id(); }

  // With the gate held. Returns only once `done` holds.
  void sleep_until(const Loop::Condition& done);

  // With the gate held, when the errand has become wanted. The first call starts the thread.
  void start_errand();
  // Without the gate held. No errand runs after this.
  void stop_errands();

  // In the child of a fork made with the gate held, where the other threads are gone.
  void forget_other_threads();

 private:
  void lock() override {
    mutex_.lock();
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
  void release() {
    holder_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }
  void unlock() override;
  void queue_until(const Loop::Condition& done);
  void run_errands();

  Loop& loop_;
  std::function<void()> before_sleep_;
  Errand errand_;
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
  std::unique_ptr<std::condition_variable> changed_ = std::make_unique<std::condition_variable>();
  std::unique_ptr<std::thread> errand_thread_;
  bool has_sleeper_ = false;
  bool stopping_ = false;
};

}  // namespace nnemu
