#include "emulator/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace nnemu {
namespace {

// How far work may run ahead of a slow job, which bounds the conclusions that wait in memory.
constexpr std::size_t kMaxAhead = 16'384;

class OrderedJobs {
 public:
  OrderedJobs(std::uint64_t count, const std::function<Conclusion(std::uint64_t)>& work)
      : count_(count), work_(work) {}

  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      has_room_.wait(lock, [&] { return stopped_ || begun_.size() < kMaxAhead; });
      const std::uint64_t number = concluded_ + begun_.size();
      if (stopped_ || number == count_) return;
      Conclusion& place = begun_.emplace_back();
      lock.unlock();
      Conclusion conclusion = attempt(number);
      lock.lock();
      place = std::move(conclusion);
      conclude_what_is_ready();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  // An exception waits its turn, so the caller always sees that of the lowest number.
  Conclusion attempt(std::uint64_t number) const {
    try {
      return work_(number);
    } catch (...) {
      return [error = std::current_exception()]() -> bool { std::rethrow_exception(error); };
    }
  }

  void conclude_what_is_ready() {
    for (; !stopped_ && !begun_.empty() && begun_.front(); begun_.pop_front(), ++concluded_) {
      try {
        stopped_ = !begun_.front()();
      } catch (...) {
        error_ = std::current_exception();
        stopped_ = true;
      }
    }
    has_room_.notify_all();
  }

  const std::uint64_t count_;
  const std::function<Conclusion(std::uint64_t)>& work_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::uint64_t concluded_ = 0;
  std::deque<Conclusion> begun_;  // From `concluded_` on. Empty while its work is under way.
  bool stopped_ = false;
  std::exception_ptr error_;
};

}  // namespace

unsigned available_cores() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void run_in_order(std::uint64_t count, unsigned threads,
                  const std::function<Conclusion(std::uint64_t)>& work) {
  OrderedJobs jobs(count, work);
  {
    std::vector<std::jthread> helpers;
    try {
      while (helpers.size() + 1 < std::min<std::uint64_t>(threads, count))
        helpers.emplace_back([&] { jobs.serve(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
    }
    jobs.serve();
  }
  jobs.rethrow();
}

}  // namespace nnemu
