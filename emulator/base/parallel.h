#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

// Runs numbered jobs on several threads, with results that do not depend on the number of threads.
namespace nnemu {

// Returns the number of cores that this process may run on.
unsigned available_cores();

// The part of a job that must run in order, after its parallel work. It returns false to stop the remaining
// jobs.
using JobCompletion = std::function<bool()>;

// Calls `work` for each number below `count`, on up to `threads` threads including the caller's. The returned
// completions run one at a time, in order of job number. No more completions run after one returns false or
// after a job throws. The exception is then rethrown to the caller.
void run_in_order(std::uint64_t count, unsigned threads,
                  const std::function<JobCompletion(std::uint64_t)>& work);

// Returns {make(0), make(1), ..., make(count - 1)}, computed in parallel.
template <class Make>
auto parallel_map(std::size_t count, unsigned threads, const Make& make) {
  using Result = std::invoke_result_t<Make, std::size_t>;
  std::vector<std::optional<Result>> made(count);
  std::vector<Result> results;
  results.reserve(count);
  run_in_order(count, threads, [&](std::uint64_t number) -> JobCompletion {
    made[number].emplace(make(number));
    return [&, number] {
      results.push_back(std::move(*made[number]));
      return true;
    };
  });
  return results;
}

}  // namespace nnemu
