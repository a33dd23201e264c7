#include "emulator/host/shared_loop.h"

#include <poll.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <tuple>
#include <utility>

#include "emulator/host/environment.h"
#include "emulator/simulation/loop/io_waiter.h"

namespace nnemu {
namespace {

using namespace std::chrono_literals;

// The kernel does not tell us when a thread blocks, so the thread that holds the clock back looks this often.
constexpr Duration kShortestInspectionInterval = 100us;
constexpr Duration kLongestInspectionInterval = 1ms;
// Other threads cannot interrupt a poll on the program's fences, so it lasts no longer than this.
constexpr Duration kLongestPoll = 2ms;
// A process ends with its last thread, so the background thread checks this often that it is still needed.
constexpr Duration kBackgroundCheckInterval = 100ms;
// Under the real clock, a process's exit is delayed by at most this to finish the calls in progress.
constexpr Duration kLongestDelayOfExit = 1s;
// A wait is suspected of being stuck once this many later waits have ended before it.
constexpr std::uint64_t kMaxOvertakes = 2000;

// Blocks all signals while it lives, so that a thread started meanwhile receives none of the program's
// signals.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// If the background thread was the last of its process, it runs the exit handlers, and so may be asked to
// join itself.
void join(std::unique_ptr<std::thread> thread) {
  if (!thread) return;
  if (thread->get_id() == std::this_thread::get_id()) {
    thread->detach();
  } else {
    thread->join();
  }
}

void poll_for_input(const std::vector<std::shared_ptr<const FileDescriptor>>& descriptors, Duration timeout) {
  std::vector<pollfd> requests;
  requests.reserve(descriptors.size());
  for (const auto& descriptor : descriptors) requests.push_back({descriptor->number(), POLLIN, 0});
  const timespec time{.tv_nsec = std::clamp(timeout, Duration::zero(), kLongestPoll).count()};
  ::ppoll(requests.data(), requests.size(), &time, nullptr);
}

}  // namespace

// Keeps a waiter in the list of waiters for as long as it waits.
class SharedLoop::Registration {
 public:
  Registration(SharedLoop& shared, Waiter& waiter) : shared_(shared), waiter_(waiter) {
    if (shared.waiting_threads() == 0) shared.clock_held_since_ = WallClock::now();
    waiter.waits_ended_before = shared.waits_ended_;
    if (!shared.real_) shared.threads_.begin_wait();
    shared.waiters_.push_back(&waiter);
    shared.background_waits_ |= waiter.is_background;
    // pthread_cancel would unwind through the C functions, which let no exception out.
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() {
    const bool was_runner = shared_.waiters_.back() == &waiter_;
    std::erase(shared_.waiters_, &waiter_);
    ++shared_.waits_ended_;
    if (waiter_.is_background) shared_.background_waits_ = false;
    if (!shared_.real_) shared_.threads_.end_wait();
    if (was_runner && !shared_.waiters_.empty()) shared_.waiters_.back()->wake.notify_one();
    pthread_setcancelstate(cancel_state_, nullptr);
  }

 private:
  SharedLoop& shared_;
  Waiter& waiter_;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

SharedLoop::SharedLoop(Loop& loop, Clock clock, Callbacks callbacks)
    : loop_(loop), real_(clock == Clock::kReal), callbacks_(std::move(callbacks)) {}

SharedLoop::~SharedLoop() { stop_background(); }

bool SharedLoop::wait_until(const Loop::Condition& done, const Loop::Condition& may_end_later) {
  if (loop_.run_ready(done, is_private() ? Time::max() : loop_.now())) return true;
  Waiter waiter{done, may_end_later};
  return wait(waiter);
}

bool SharedLoop::wait(Waiter& waiter) {
  const Registration registration(*this, waiter);
  while (!waiter.can_return()) {
    if (&waiter == waiters_.back()) {
      run_for_all(waiter);
    } else {
      sleep(waiter);
    }
  }
  return waiter.done();
}

// Makes one iteration: runs the actions that may run now, or sleeps until more may.
void SharedLoop::run_for_all(Waiter& runner) {
  loop_.run_ready([&] { return !real_ && any_can_return(); }, real_ ? Time::max() : loop_.now());
  const bool others_continue = wake_finished_waiters();
  if (runner.can_return()) return;
  const std::optional<Time> next_action = loop_.next_action_time();
  if (real_ || !next_action) {
    sleep_until_next_event(runner);
  } else if (others_continue) {
    sleep_briefly(runner);
  } else {
    run_virtual_time(runner, *next_action);
  }
}

void SharedLoop::run_virtual_time(Waiter& runner, Time next_action) {
  using enum ProgramThreads::Activity;
  const ProgramThreads::Activity activity = threads_.activity();
  // This is true if jumping to the next action now would make the virtual clock outrun the wall clock.
  const bool is_early = WallClock::now() - clock_held_since_ < next_action - loop_.now();
  if (activity == kRunning || (activity == kPaused && is_early)) return sleep_briefly(runner);

  threads_.note_clock_moved();
  run_overtaken_waits();
  loop_.run_ready([this] { return any_can_return(); }, activity == kPaused ? next_action : Time::max());
  clock_held_since_ = WallClock::now();
  wake_finished_waiters();
}

// A wait is known to be stuck only when no action is left, which never happens while other threads keep
// submitting work. So their new work is held back, once in a long while, until the oldest wait has its
// answer.
void SharedLoop::run_overtaken_waits() {
  for (Waiter* waiter : waiters_) {
    if (waits_ended_ - waiter->waits_ended_before <= kMaxOvertakes + waiters_.size()) return;
    waiter->waits_ended_before = waits_ended_;
    if (!waiter->may_end_later()) loop_.run_ready(waiter->done);
  }
}

bool SharedLoop::any_can_return() const {
  return std::ranges::any_of(waiters_, [](const Waiter* waiter) { return waiter->can_return(); });
}

// Wakes the waiters that can return, and returns true if there are any. They continue at the present virtual
// time.
bool SharedLoop::wake_finished_waiters() {
  const bool has_actions = loop_.next_action_time().has_value();
  bool any = false;
  for (Waiter* waiter : waiters_) {
    if (!has_actions && !waiter->may_end_later()) waiter->is_stuck = true;
    if (!waiter->can_return()) continue;
    waiter->wake.notify_one();
    any = true;
  }
  return any;
}

// A thread that is about to unlock may have scheduled actions, or ended the waits of others.
void SharedLoop::notify_of_change() {
  if (std::exchange(runner_needs_notice_, false)) waiters_.back()->wake.notify_one();
}

void SharedLoop::sleep(Waiter& waiter, WallClock::time_point until) {
  holder_.store({}, std::memory_order_relaxed);
  std::unique_lock held(mutex_, std::adopt_lock);
  if (until == WallClock::time_point::max()) {
    waiter.wake.wait(held);
  } else {
    waiter.wake.wait_until(held, until);
  }
  held.release();
  holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
}

void SharedLoop::sleep_briefly(Waiter& runner) {
  const WallClock::time_point now = WallClock::now();
  const Duration interval = (now - clock_held_since_) / 2;
  sleep(runner, now + std::clamp(interval, kShortestInspectionInterval, kLongestInspectionInterval));
}

void SharedLoop::sleep_until_next_event(Waiter& runner) {
  callbacks_.before_sleep();
  const LoopWait next = loop_.next_wait();
  const WallClock::time_point now = WallClock::now();
  WallClock::time_point until = next.until.value_or(WallClock::time_point::max());
  if (runner.is_background) until = std::min(until, now + kBackgroundCheckInterval);
  if (next.readable.empty()) {
    runner_needs_notice_ = true;
    return sleep(runner, until);
  }
  unlock();
  poll_for_input(next.readable, until - now);
  lock();
}

void SharedLoop::finish_waits() {
  const Loop::Condition all_done = [this] {
    return std::ranges::all_of(waiters_, [](const Waiter* waiter) { return waiter->can_return(); });
  };
  const WallClock::time_point limit = WallClock::now() + kLongestDelayOfExit;
  while (!loop_.run_ready(all_done)) {
    const std::optional<WallClock::time_point> next = loop_.next_wait().until;
    if (!next || *next > limit) return;
    std::this_thread::sleep_until(*next);
  }
}

void SharedLoop::start_background() {
  if (background_runs_ || stopping_) return;
  join(std::move(background_));
  const SignalsBlocked blocked;
  background_ = std::make_unique<std::thread>([this] { run_background(); });
  background_runs_ = true;
}

// The thread ends when it is not needed. Otherwise it would keep a program alive after all the program's own
// threads had ended.
void SharedLoop::run_background() {
  const Lock lock(*this);
  bool is_abandoned = false;
  while (!stopping_ && !is_abandoned && callbacks_.needs_background()) {
    const WallClock::time_point check_at = WallClock::now() + kBackgroundCheckInterval;
    const Loop::Condition done = [&] {
      return stopping_ || !callbacks_.needs_background() || WallClock::now() >= check_at;
    };
    const Loop::Condition always = [] { return true; };
    try {
      Waiter waiter{.done = done, .may_end_later = always, .is_background = true};
      wait(waiter);
      if (!stopping_) callbacks_.after_background();
    } catch (const std::exception& error) {
      print_exception(error);
    }
    is_abandoned =
        WallClock::now() >= check_at && !loop_.next_action_time() && ProgramThreads::is_last_thread();
  }
  callbacks_.before_sleep();
  background_runs_ = false;
}

void SharedLoop::stop_background() {
  std::unique_ptr<std::thread> thread;
  {
    const Lock lock(*this);
    stopping_ = true;
    for (Waiter* waiter : waiters_) waiter->wake.notify_one();
    thread = std::move(background_);
  }
  join(std::move(thread));
}

void SharedLoop::forget_other_threads() {
  // Destroying the std::thread would need a join with a thread that does not exist in the child.
  std::ignore = background_.release();
  background_runs_ = false;
  background_waits_ = false;
  waiters_.clear();
  threads_.forget_other_threads();
}

}  // namespace nnemu
