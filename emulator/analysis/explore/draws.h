#pragma once

#include <boost/random/uniform_int_distribution.hpp>
#include <iterator>

#include "emulator/base/random.h"

namespace nnemu::explore {

// Returns a uniformly random number from `least` to `most`, including both.
inline std::uint64_t between(std::uint64_t least, std::uint64_t most, Random& random) {
  return boost::random::uniform_int_distribution<std::uint64_t>(least, most)(random);
}

auto pick(const auto& choices, Random& random) { return choices[between(0, std::size(choices) - 1, random)]; }

}  // namespace nnemu::explore
