#include "emulator/client/gate.h"

#include <pthread.h>

#include <csignal>
#include <tuple>
#include <utility>

#include "emulator/client/notice.h"

namespace nnemu {
namespace {

// A thread started under this takes none of the program's signals.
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

}  // namespace

Gate::Gate(Loop& loop, std::function<void()> before_sleep, Errand errand)
    : loop_(loop), before_sleep_(std::move(before_sleep)), errand_(std::move(errand)) {}

Gate::~Gate() { stop_errands(); }

void Gate::sleep_until(const Loop::Condition& done) {
  if (has_sleeper_) {
    loop_.interrupt();
    queue_until([&] { return !has_sleeper_ || done(); });
    if (done()) return;
  }
  const auto hand_over = [this] {
    has_sleeper_ = false;
    changed_->notify_all();
  };
  has_sleeper_ = true;
  try {
    loop_.serve_until(done, *this);
  } catch (...) {
    hand_over();
    throw;
  }
  hand_over();
}

void Gate::start_errand() {
  if (errand_thread_ || stopping_) return changed_->notify_all();
  const SignalsBlocked blocked;
  errand_thread_ = std::make_unique<std::thread>([this] { run_errands(); });
}

void Gate::stop_errands() {
  std::unique_ptr<std::thread> thread;
  {
    const Hold hold(*this);
    stopping_ = true;
    changed_->notify_all();
    thread = std::move(errand_thread_);
  }
  if (thread) thread->join();
}

void Gate::forget_other_threads() {
  // Destroying either would wait for a thread that does not exist here.
  std::ignore = errand_thread_.release();
  std::ignore = changed_.release();
  changed_ = std::make_unique<std::condition_variable>();
  has_sleeper_ = false;
  loop_.forget_sleeper();
}

void Gate::unlock() {
  before_sleep_();
  changed_->notify_all();
  release();
}

void Gate::queue_until(const Loop::Condition& done) {
  while (!done()) {
    holder_.store({}, std::memory_order_relaxed);
    std::unique_lock held(mutex_, std::adopt_lock);
    changed_->wait(held);
    held.release();
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
}

void Gate::run_errands() {
  const Hold hold(*this);
  while (!stopping_) {
    try {
      sleep_until([this] { return stopping_ || !errand_.wanted(); });
      if (!stopping_) errand_.then();
    } catch (const std::exception& error) {
      print_exception(error);
    }
    queue_until([this] { return stopping_ || errand_.wanted(); });
  }
}

}  // namespace nnemu
