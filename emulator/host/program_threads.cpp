#include "emulator/host/program_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "cpu_ref/threads.h"
#include "emulator/base/file_descriptor.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// A thread that has not waited for a device for this long is no longer expected back.
constexpr Duration kRecentCall = std::chrono::milliseconds(250);
// A thread that wakes very often uses little CPU time, yet could hold the clock back for ever. So each
// inspection that finds that it has run charges it at least this much.
constexpr Duration kSmallestCharge = std::chrono::microseconds(250);
// After this many waits by one thread, with no call from any other, the others are probably a thread pool
// that never calls. They are then inspected only for one part in kInspectionShare of the wall time.
constexpr std::uint64_t kWaitsOfOneCaller = 32;
constexpr int kInspectionShare = 20;

// Returns the start of a file of /proc, or an empty string if it cannot be read.
std::string read_proc_file(const std::string& path) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> text{};
  const ssize_t length = file.valid() ? ::read(file.number(), text.data(), text.size()) : 0;
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

// Returns nothing if the thread has ended. pthread_getcpuclockid needs a pthread_t, which the program's
// threads never give us, so this forms the clock's number from the thread id as the kernel defines it.
std::optional<Duration> cpu_time_of(pid_t id) {
  constexpr unsigned kSchedulerClockOfThread = 6;
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(id) << 3U | kSchedulerClockOfThread);
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

bool ProgramThreads::is_last_thread() {
  const std::string status = read_proc_file("/proc/self/status");
  // The main thread stays as a zombie, and is counted, until the process ends.
  return status.find("\nState:\tZ") != std::string::npos &&
         status.find("\nThreads:\t2\n") != std::string::npos;
}

void ProgramThreads::Thread::renew_allowance() {
  allowance =
      std::clamp(has_allowance() ? allowance * 2 : allowance / 4, kSmallestAllowance, kLargestAllowance);
  used = {};
}

void ProgramThreads::note_call() {
  if (::pthread_equal(last_caller_, ::pthread_self()) != 0) return;
  last_caller_ = ::pthread_self();
  waits_of_last_caller_ = 0;
}

bool ProgramThreads::has_one_caller() const { return waits_of_last_caller_ > kWaitsOfOneCaller; }

// gettid() is a system call, so its result is kept. A thread has another id in the child of a fork.
ProgramThreads::Thread& ProgramThreads::calling_thread() {
  thread_local pid_t process = 0;
  thread_local pid_t id = 0;
  if (std::exchange(process, process_) != process_) id = ::gettid();
  return threads_[id];
}

void ProgramThreads::begin_wait() {
  ++waits_of_last_caller_;
  inspecting_since_.reset();
  Thread& thread = calling_thread();
  thread.is_waiting = true;
  thread.renew_allowance();
}

void ProgramThreads::end_wait() {
  note_call();
  Thread& thread = calling_thread();
  thread.is_waiting = false;
  thread.state = State::kRunning;
  thread.cpu_time.reset();
  thread.last_wait = WallClock::now();
}

// Without /proc the threads that have waited before are the only ones known.
void ProgramThreads::list_threads() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir("/proc/self/task"), &::closedir);
  if (!folder) return;
  ++listings_;
  while (const dirent* entry = ::readdir(folder.get())) {
    if (const auto id = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10)); id > 0)
      threads_[id].listed_in = listings_;
  }
  std::erase_if(threads_, [this](const auto& entry) {
    return entry.second.listed_in != listings_ && !entry.second.is_waiting;
  });
}

// The file holds "running", or else the number and the arguments of the system call that the thread is in.
ProgramThreads::State ProgramThreads::state_of(pid_t id) const {
  std::string text = read_proc_file(fmt::format("/proc/self/task/{}/syscall", id));
  if (text.starts_with("running")) return State::kRunning;
  char* rest = text.data();
  if (std::strtol(rest, &rest, 10) != SYS_futex) return State::kSleeping;
  std::array<std::uintptr_t, 4> arguments{};
  for (std::uintptr_t& argument : arguments) argument = std::strtoull(rest, &rest, 16);
  const auto [address, operation, value, timeout] = arguments;
  // The inspected thread is waiting only for the host's mutex, which we hold, so it is about to make a call.
  // The subtraction is unsigned, so this one comparison tests whether the address lies inside the mutex.
  if (address - reinterpret_cast<std::uintptr_t>(&call_mutex_) < sizeof call_mutex_) return State::kRunning;
  return timeout == 0 ? State::kBlocked : State::kSleeping;
}

ProgramThreads::Activity ProgramThreads::inspect(bool& changed) {
  list_threads();
  const WallClock::time_point now = WallClock::now();
  Activity activity = Activity::kNone;
  for (auto& [id, thread] : threads_) {
    if (thread.is_waiting || thread.is_kernel_worker) continue;
    const State state = state_of(id);
    const std::optional<Duration> cpu_time = cpu_time_of(id);
    // A worker gets its name only once it runs, so a thread that has never called is checked whenever it has
    // run.
    if (!thread.last_wait && cpu_time != thread.cpu_time && cpu::is_worker_thread(id)) {
      thread.is_kernel_worker = true;
      continue;
    }
    const bool has_just_ended = !cpu_time && thread.state == State::kRunning;
    if (cpu_time != thread.cpu_time || has_just_ended) {
      changed |= thread.has_allowance();
      if (cpu_time && thread.cpu_time) thread.used += std::max(*cpu_time - *thread.cpu_time, kSmallestCharge);
    }
    thread.cpu_time = cpu_time;
    thread.state = cpu_time ? state : State::kBlocked;

    if (thread.state == State::kRunning && thread.has_allowance()) return Activity::kRunning;
    if (thread.state != State::kBlocked && thread.last_wait && now - *thread.last_wait < kRecentCall)
      activity = Activity::kPaused;
  }
  return activity;
}

ProgramThreads::Activity ProgramThreads::activity() {
  if (!inspecting_since_) {
    const WallClock::time_point now = WallClock::now();
    if (has_one_caller() && now < next_inspection_) return Activity::kNone;
    inspecting_since_ = now;
  }
  // Threads are inspected one at a time, so one may wake another that was already seen, and then block. The
  // answer holds only if no thread has run since the inspection before.
  for (;;) {
    bool changed = false;
    const Activity activity = inspect(changed);
    if (activity == Activity::kPaused) waits_of_last_caller_ = 0;
    if (activity == Activity::kRunning || !changed) return activity;
  }
}

void ProgramThreads::note_clock_moved() {
  if (!inspecting_since_) return;
  const WallClock::time_point now = WallClock::now();
  next_inspection_ = now + kInspectionShare * (now - *inspecting_since_);
  inspecting_since_.reset();
  for (auto& [id, thread] : threads_) {
    if (!thread.is_waiting && thread.state != State::kRunning) thread.renew_allowance();
  }
}

}  // namespace nnemu
