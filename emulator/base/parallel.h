#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

// Numbered jobs on several threads, with results that do not depend on how many.
namespace nnemu {

// The cores that this process may run on.
unsigned available_cores();

// What is left of a job once its work is done. It says whether to go on.
using Conclusion = std::function<bool()>;

// Calls `work` for each number below `count`, on up to `threads` threads of which the caller's is one. The
// conclusions run one at a time, in order of number. None runs after one has said to stop, or after a job has
// thrown; the exception then reaches the caller.
void run_in_order(std::uint64_t count, unsigned threads,
                  const std::function<Conclusion(std::uint64_t)>& work);

// {make(0), make(1), ...}
template <class Make>
auto parallel_map(std::size_t count, unsigned threads, const Make& make) {
  using Result = std::invoke_result_t<Make, std::size_t>;
  std::vector<std::optional<Result>> made(count);
  std::vector<Result> results;
  results.reserve(count);
  run_in_order(count, threads, [&](std::uint64_t number) -> Conclusion {
    made[number].emplace(make(number));
    return [&, number] {
      results.push_back(std::move(*made[number]));
      return true;
    };
  });
  return results;
}

}  // namespace nnemu
