#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace nnemu {

// A set of additions, each given by a small number.
using AdditionSet = std::vector<std::uint32_t>;

// A need is satisfied once all the members of any one of its sets are chosen.
using Need = std::vector<AdditionSet>;

struct BestSet {
  AdditionSet chosen;  // It is sorted.
  std::uint64_t satisfied = 0;
};

// Entry k of the result, from 0 to `most`, is a set of at most k additions that satisfies as many needs as
// possible, and no smaller set satisfies as many. The search is exact. `most` must not exceed 6.
std::vector<BestSet> find_best_sets(std::span<const Need> needs, std::size_t most);

}  // namespace nnemu
