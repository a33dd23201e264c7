#pragma once

#include <sys/types.h>

#include <algorithm>
#include <cstddef>

// Lets a kernel share its work among threads. Each result is computed by one thread in the usual way, so
// results do not depend on the number of threads.
namespace nnemu::cpu {

// Returns the number of cores that this process may run on.
unsigned available_cores();

// Sets the most threads that compute one operation, for the whole process. 0 restores the default, which is
// the number in NNEMU_THREADS if that is set, and otherwise one for each core, up to four.
void set_thread_limit(unsigned threads);

// Returns true for a thread that the kernels have started, as opposed to one of the program's own.
bool is_worker_thread(pid_t id);

// Keeps the kernels that this thread runs on this thread, until it is destroyed. It is for callers that keep
// all cores busy already.
class SingleThreaded {
 public:
  SingleThreaded();
  SingleThreaded(const SingleThreaded&) = delete;
  SingleThreaded& operator=(const SingleThreaded&) = delete;
  ~SingleThreaded();
};

// A rough estimate of how long some work takes on one core.
using Cycles = std::size_t;

// A smaller share of work would take little longer than handing it to another thread.
inline constexpr Cycles kSmallestPart = 8'000;

// Marks one run of a model on this thread. Kernels use other threads only during a run, and only if this run
// or the previous one has had enough work to be worth waking them.
class ModelRun {
 public:
  // `work` holds the work of the model's previous run, and is replaced by that of this one.
  explicit ModelRun(Cycles& work);
  ModelRun(const ModelRun&) = delete;
  ModelRun& operator=(const ModelRun&) = delete;
  ~ModelRun();

  // Counts some work towards the current run, and returns the number of threads that may share it.
  static std::size_t threads_for(Cycles work);

 private:
  Cycles& work_;
  Cycles previous_work_;
  ModelRun* outer_;
};

// Returns the number of parts that some work should be split into.
inline std::size_t parts_for(Cycles work) {
  return work < 2 * kSmallestPart ? 1 : std::min(ModelRun::threads_for(work), work / kSmallestPart);
}

// One of `count` equal shares of some work.
struct Part {
  std::size_t index = 0;
  std::size_t count = 1;

  // These return the bounds of this part's share of `total` items.
  std::size_t begin(std::size_t total) const { return count == 1 ? 0 : total * index / count; }
  std::size_t end(std::size_t total) const { return count == 1 ? total : total * (index + 1) / count; }
};

void run_on_threads(std::size_t parts, void (*compute)(const void* context, Part), const void* context);

// Calls compute(part) once for each part, on any threads, and waits for all of them. `compute` must not throw
// or take scratch memory.
template <class Compute>
void run_parts(std::size_t parts, const Compute& compute) {
  if (parts == 1) return compute(Part{});
  run_on_threads(
      parts, [](const void* context, Part part) { (*static_cast<const Compute*>(context))(part); }, &compute);
}

// Calls compute(first, count) for ranges that together cover `total` items, which take `work` in all.
template <class Compute>
void run_ranges(std::size_t total, Cycles work, const Compute& compute) {
  run_parts(std::min(parts_for(work), std::max<std::size_t>(total, 1)),
            [&](Part part) { compute(part.begin(total), part.end(total) - part.begin(total)); });
}

}  // namespace nnemu::cpu
