#pragma once

#include <sys/single_threaded.h>
#include <sys/types.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "runtime/core/time.h"

namespace nnemu {

// Tells whether another thread of the program may still submit work at the present virtual time.
//
// A program's own code takes no virtual time, so the clock must not move while a thread is on its way to a
// call. The kernel knows what each thread is doing, and reports it in /proc/self/task. A thread that is ready
// to run counts as running, and limits are in CPU time, so the answer does not depend on the machine's load.
class ProgramThreads {
 public:
  enum class Activity {
    kNone,    // No thread is about to call, so the clock may run freely.
    kPaused,  // A recent caller is sleeping or doing long work. The clock must not outrun the wall clock.
    kRunning  // A thread may call at any moment, so the clock must stand still.
  };

  // Threads take `call_mutex` to make a call. Hold that mutex when calling any non-static member.
  explicit ProgramThreads(const std::mutex& call_mutex) : call_mutex_(call_mutex) {}

  // Returns true if the process has never had a second thread. It costs one memory load.
  static bool is_single_threaded() { return __libc_single_threaded != 0; }
  // Returns true if the main thread has left by pthread_exit and every thread but the caller has ended.
  static bool is_last_thread();

  // Records that the calling thread has entered the library.
  void note_call();
  // These record that the calling thread starts or stops waiting for the loop. A waiting thread cannot submit
  // work.
  void begin_wait();
  void end_wait();

  Activity activity();
  // Call it when the clock moves. Each thread that did not hold the clock back gets a new CPU allowance.
  void note_clock_moved();

  // Call this in the child of a fork, because the other threads do not exist there.
  void forget_other_threads() {
    threads_.clear();
    process_ = ::getpid();
  }

 private:
  using WallClock = std::chrono::steady_clock;

  enum class State {
    kRunning,   // It is on a CPU, or ready for one.
    kSleeping,  // It may wake by itself, as from a timer or input.
    kBlocked,   // Only another thread can wake it, as from a lock or a join.
  };

  // A thread holds the clock back only for this much CPU time, because it may be spinning until another
  // thread's call returns. Its allowance shrinks each time that it uses all of it, and grows back otherwise.
  static constexpr Duration kLargestAllowance = std::chrono::milliseconds(32);
  static constexpr Duration kSmallestAllowance = std::chrono::milliseconds(1);

  struct Thread {
    bool has_allowance() const { return used < allowance; }
    void renew_allowance();

    bool is_waiting = false;
    bool is_kernel_worker = false;  // Such a thread never calls, so it cannot hold the clock back.
    State state = State::kRunning;
    // The thread's CPU time at the last inspection. It is absent until the first inspection after a wait.
    std::optional<Duration> cpu_time;
    // The CPU time that it has used since its allowance was last renewed.
    Duration used{};
    Duration allowance = kLargestAllowance;
    std::optional<WallClock::time_point> last_wait;
    // The number of the last listing of the process's threads that included this one.
    std::uint64_t listed_in = 0;
  };

  Thread& calling_thread();
  bool has_one_caller() const;
  void list_threads();
  State state_of(pid_t id) const;
  // Updates each thread that is not waiting. Sets `changed` if one has run since it was last inspected.
  Activity inspect(bool& changed);

  const std::mutex& call_mutex_;
  pid_t process_ = ::getpid();
  std::unordered_map<pid_t, Thread> threads_;
  std::uint64_t listings_ = 0;
  pthread_t last_caller_{};
  std::uint64_t waits_of_last_caller_ = 0;
  // When activity() first inspected the threads after the latest wait began or the clock last moved.
  std::optional<WallClock::time_point> inspecting_since_;
  WallClock::time_point next_inspection_;  // This limit applies only while there is one caller.
};

}  // namespace nnemu
