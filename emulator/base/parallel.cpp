#include "emulator/base/parallel.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>

#include "cpu_ref/threads.h"

namespace nnemu {
namespace {

// At most this many jobs may start ahead of a slow one. This limits the memory that waiting completions use.
constexpr std::size_t kMaxAhead = 16'384;

class OrderedJobs {
 public:
  OrderedJobs(std::uint64_t count, const std::function<JobCompletion(std::uint64_t)>& work)
      : count_(count), work_(work) {}

  void run_worker(bool has_company) {
    // The jobs keep the cores busy, so their kernels should not start threads of their own.
    std::optional<cpu::SingleThreaded> single_threaded;
    if (has_company) single_threaded.emplace();
    std::unique_lock lock(mutex_);
    for (;;) {
      can_start_.wait(lock, [&] { return stopped_ || started_.size() < kMaxAhead; });
      const std::uint64_t number = completed_ + started_.size();
      if (stopped_ || number == count_) return;
      JobCompletion& slot = started_.emplace_back();
      lock.unlock();
      JobCompletion completion = attempt(number);
      lock.lock();
      slot = std::move(completion);
      run_ready_completions();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  // An exception is rethrown by the job's completion, so the caller always sees the one from the lowest job
  // number.
  JobCompletion attempt(std::uint64_t number) const {
    try {
      return work_(number);
    } catch (...) {
      return [error = std::current_exception()]() -> bool { std::rethrow_exception(error); };
    }
  }

  void run_ready_completions() {
    for (; !stopped_ && !started_.empty() && started_.front(); started_.pop_front(), ++completed_) {
      try {
        stopped_ = !started_.front()();
      } catch (...) {
        error_ = std::current_exception();
        stopped_ = true;
      }
    }
    can_start_.notify_all();
  }

  const std::uint64_t count_;
  const std::function<JobCompletion(std::uint64_t)>& work_;
  std::mutex mutex_;
  std::condition_variable can_start_;
  std::uint64_t completed_ = 0;
  // Holds the completions from job `completed_` on. An entry is empty while its job is still running.
  std::deque<JobCompletion> started_;
  bool stopped_ = false;
  std::exception_ptr error_;
};

}  // namespace

unsigned available_cores() { return cpu::available_cores(); }

void run_in_order(std::uint64_t count, unsigned threads,
                  const std::function<JobCompletion(std::uint64_t)>& work) {
  OrderedJobs jobs(count, work);
  {
    std::vector<std::jthread> workers;
    try {
      while (workers.size() + 1 < std::min<std::uint64_t>(threads, count))
        workers.emplace_back([&] { jobs.run_worker(true); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
    }
    jobs.run_worker(!workers.empty());
  }
  jobs.rethrow();
}

}  // namespace nnemu
