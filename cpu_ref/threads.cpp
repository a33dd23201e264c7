#include "cpu_ref/threads.h"

#include <pthread.h>
#include <sched.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

namespace nnemu::cpu {
namespace {

using namespace std::chrono_literals;

constexpr const char* kWorkerName = "nnemu-kernels";
constexpr unsigned kMaxThreads = 64;
// The operations of a phone's models are too small for more threads to help much.
constexpr unsigned kMaxDefaultThreads = 4;
// Waking a thread takes tens of microseconds, which a model with less work than this cannot make up for.
constexpr Cycles kSmallestSharedModel = 1'000'000;

std::atomic<unsigned> chosen_limit = 0;
thread_local ModelRun* current_run = nullptr;
thread_local int single_threaded_scopes = 0;

unsigned default_limit() {
  const char* variable = std::getenv("NNEMU_THREADS");
  const std::string_view text = variable ? variable : "";
  unsigned threads = 0;
  std::from_chars(text.data(), text.data() + text.size(), threads);
  return threads != 0 ? threads : std::min(available_cores(), kMaxDefaultThreads);
}

unsigned thread_limit() {
  static const unsigned kDefault = default_limit();
  const unsigned chosen = chosen_limit.load(std::memory_order_relaxed);
  return std::min(chosen != 0 ? chosen : kDefault, kMaxThreads);
}

// Polls for a short while, and returns the condition's last value. It yields the core between bursts, so that
// polling does not slow down a busy machine.
template <class Condition>
bool poll_briefly(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 300us;
  do {
    for (int attempt = 0; attempt < 100; ++attempt) {
      if (condition()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return condition();
}

struct SharedWork {
  void (*compute)(const void*, Part) = nullptr;
  const void* context = nullptr;
  std::size_t parts = 0;
  // The caller may have changed the rounding mode or turned subnormal numbers off, as TFLite does.
  std::fenv_t environment = {};
};

// A thread that computes one part of each operation. It always gets the same part, so that its inputs are
// mostly in its own cache. The thread ends when it has been idle for a while, because it would otherwise keep
// a process alive whose own threads have all ended.
class alignas(64) Worker {
 public:
  void offer(const SharedWork& work, std::size_t part) {
    work_ = &work;
    part_ = part;
    state_ = State::kOffered;
    if (is_polling_) return;
    const std::lock_guard lock(mutex_);
    if (!has_thread_) has_thread_ = start_thread();
    changed_.notify_all();
  }

  // Returns true if the worker had not started the offered part, which the caller must then compute itself.
  bool withdraw() { return take_offer(State::kIdle); }

  void wait_until_idle() {
    const auto is_idle = [this] { return state_ == State::kIdle; };
    if (is_idle()) return;
    while (!poll_briefly(is_idle)) std::this_thread::sleep_for(50us);
  }

 private:
  enum class State { kIdle, kOffered, kComputing };

  bool take_offer(State next) {
    State expected = State::kOffered;
    return state_.compare_exchange_strong(expected, next);
  }

  // The thread starts with all signals blocked, so that a program's handlers run only on its own threads.
  bool start_thread() {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = true;
    try {
      std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      started = false;
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return started;
  }

  void serve() {
    pthread_setname_np(pthread_self(), kWorkerName);
    while (wait_for_offer()) {
      if (!take_offer(State::kComputing)) continue;
      std::fesetenv(&work_->environment);
      work_->compute(work_->context, {part_, work_->parts});
      state_ = State::kIdle;
    }
  }

  bool wait_for_offer() {
    const auto is_offered = [this] { return state_ == State::kOffered; };
    is_polling_ = true;
    if (poll_briefly(is_offered)) return true;
    is_polling_ = false;
    std::unique_lock lock(mutex_);
    // Any wake-up counts, because another offer will soon follow one that was withdrawn.
    has_thread_ = is_offered() || changed_.wait_for(lock, 200ms) == std::cv_status::no_timeout;
    return has_thread_;
  }

  std::atomic<State> state_ = State::kIdle;
  std::atomic<bool> is_polling_ = false;
  const SharedWork* work_ = nullptr;
  std::size_t part_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_thread_ = false;
};

struct WorkerPool {
  std::atomic_flag is_in_use;
  std::array<Worker, kMaxThreads - 1> workers;
};

// The pool is never destroyed, because its threads may outlive static destructors. The child of a fork has
// none of those threads, so it builds a new pool over the old one, whose mutexes may be locked.
WorkerPool& worker_pool() {
  static WorkerPool* const kPool = [] {
    pthread_atfork(nullptr, nullptr, [] { new (&worker_pool()) WorkerPool; });
    return new WorkerPool;
  }();
  return *kPool;
}

}  // namespace

unsigned available_cores() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void set_thread_limit(unsigned threads) { chosen_limit = threads; }

// Each of nnemu's shared libraries has a pool of its own, so only the name identifies the workers of them
// all.
bool is_worker_thread(pid_t id) {
  std::string name;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(id) + "/comm"), name);
  return name == kWorkerName;
}

SingleThreaded::SingleThreaded() { ++single_threaded_scopes; }
SingleThreaded::~SingleThreaded() { --single_threaded_scopes; }

ModelRun::ModelRun(Cycles& work)
    : work_(work), previous_work_(std::exchange(work, 0)), outer_(std::exchange(current_run, this)) {}

ModelRun::~ModelRun() { current_run = outer_; }

std::size_t ModelRun::threads_for(Cycles work) {
  ModelRun* run = current_run;
  if (run == nullptr || single_threaded_scopes > 0) return 1;
  run->work_ += work;
  return std::max(run->work_, run->previous_work_) < kSmallestSharedModel ? 1 : thread_limit();
}

void run_on_threads(std::size_t parts, void (*compute)(const void* context, Part), const void* context) {
  const SingleThreaded no_nested_parts;
  WorkerPool& pool = worker_pool();
  // Another of the program's threads may have the workers, and the cores are then busy in any case.
  if (pool.is_in_use.test_and_set(std::memory_order_acquire)) {
    for (std::size_t part = 0; part < parts; ++part) compute(context, {part, parts});
    return;
  }
  SharedWork work{compute, context, parts};
  std::fegetenv(&work.environment);
  for (std::size_t part = 1; part < parts; ++part) pool.workers[part - 1].offer(work, part);
  compute(context, {0, parts});
  for (std::size_t part = 1; part < parts; ++part) {
    if (pool.workers[part - 1].withdraw()) compute(context, {part, parts});
  }
  for (std::size_t part = 1; part < parts; ++part) pool.workers[part - 1].wait_until_idle();
  pool.is_in_use.clear(std::memory_order_release);
}

}  // namespace nnemu::cpu
