#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "emulator/host/program_threads.h"
#include "emulator/simulation/loop/loop.h"

namespace nnemu {

// Lets a program's threads share one event loop. A thread that holds the lock may use the loop and everything
// that runs on it. Of the threads that wait, the newest runs the loop for all of them. No thread holds the
// lock while it sleeps.
//
// In virtual time the clock moves only when no other thread is about to submit work, so calls from several
// threads overlap and queue for a device as they would on a phone.
//
// The class keeps no file descriptors, because a program may close all those that it did not open itself.
class SharedLoop {
 public:
  // Holds the lock while it lives. The lock is recursive.
  class Lock {
   public:
    explicit Lock(SharedLoop& shared) : shared_(shared), outermost_(!shared.is_locked_here()) {
      if (!outermost_) return;
      shared_.lock();
      if (!ProgramThreads::is_single_threaded()) shared_.threads_.note_call();
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
      if (!outermost_) return;
      if (!shared_.waiters_.empty()) shared_.notify_of_change();
      shared_.unlock();
    }
    bool outermost() const { return outermost_; }

   private:
    SharedLoop& shared_;
    bool outermost_;
  };

  // The owner's callbacks. Each is called with the lock held.
  struct Callbacks {
    // The loop has nothing to do at the moment when it calls this.
    std::function<void()> before_sleep;
    // A background thread runs the loop while this is true, so that work proceeds when the program makes no
    // call.
    Loop::Condition needs_background;
    // The background thread calls this each time that it has run the loop.
    std::function<void()> after_background;
  };

  SharedLoop(Loop& loop, Clock clock, Callbacks callbacks);
  SharedLoop(const SharedLoop&) = delete;
  SharedLoop& operator=(const SharedLoop&) = delete;
  ~SharedLoop();

  bool is_locked_here() const {
    return holder_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

  // Stops the background thread permanently. Call it without the lock. All the members below need the lock.
  void stop_background();
  // Starts the background thread if it is not running. Call it when needs_background has become true.
  void start_background();

  // Returns true if only the calling thread can ever run the loop, and it need not sleep between actions.
  bool is_private() const { return !real_ && ProgramThreads::is_single_threaded(); }
  // Returns the number of the program's threads that are in wait_until().
  std::size_t waiting_threads() const { return waiters_.size() - (background_waits_ ? 1 : 0); }

  // Runs the loop, or lets another thread run it, until `done` is true. Returns false if the loop runs out of
  // actions first, unless `may_end_later` says that something outside the loop can still end the wait.
  bool wait_until(const Loop::Condition& done, const Loop::Condition& may_end_later);

  // Runs the work that other threads are waiting for, so that it does not look stuck when the process exits.
  void finish_waits();

  // Call this in the child of a fork that was made with the lock held, because the other threads do not exist
  // there.
  void forget_other_threads();

 private:
  using WallClock = std::chrono::steady_clock;

  struct Waiter {
    bool can_return() const { return is_stuck || done(); }

    const Loop::Condition& done;
    const Loop::Condition& may_end_later;
    bool is_background = false;
    bool is_stuck = false;
    // The value of waits_ended_ when this wait began, or when it was last checked for being stuck.
    std::uint64_t waits_ended_before = 0;
    std::condition_variable wake;
  };
  class Registration;

  void lock() {
    mutex_.lock();
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
  void unlock() {
    holder_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

  bool wait(Waiter& waiter);
  // `runner` is the waiter that runs the loop on behalf of all of them.
  void run_for_all(Waiter& runner);
  void run_virtual_time(Waiter& runner, Time next_action);
  void run_overtaken_waits();
  bool any_can_return() const;
  bool wake_finished_waiters();
  void notify_of_change();

  void sleep(Waiter& waiter, WallClock::time_point until = WallClock::time_point::max());
  void sleep_briefly(Waiter& runner);
  void sleep_until_next_event(Waiter& runner);
  void run_background();

  Loop& loop_;
  // True under the real clock, and false in virtual time.
  bool real_;
  Callbacks callbacks_;
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
  ProgramThreads threads_{mutex_};

  std::vector<Waiter*> waiters_;  // The last waiter runs the loop.
  std::uint64_t waits_ended_ = 0;
  // The wall time at which the virtual clock last moved, or at which the first of the present waits began.
  WallClock::time_point clock_held_since_;
  // True if the waiter that runs the loop is in a long sleep, and must be woken to notice new work.
  bool runner_needs_notice_ = false;

  std::unique_ptr<std::thread> background_;
  // These say whether the background thread is alive, and whether it is one of waiters_.
  bool background_runs_ = false;
  bool background_waits_ = false;
  bool stopping_ = false;
};

}  // namespace nnemu
