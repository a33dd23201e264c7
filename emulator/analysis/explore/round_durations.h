#pragma once

#include <array>

#include "runtime/core/time.h"

namespace nnemu::explore {

// The delays and restart times of generated faults: 10 us, 20 us, 50 us, 100 us and so on, up to 50 s.
inline constexpr auto kRoundDurations = [] {
  std::array<Duration, 21> durations{};
  constexpr int kSteps[] = {1, 2, 5};
  Duration decade = std::chrono::microseconds(10);
  for (std::size_t at = 0; at < durations.size(); ++at) {
    durations[at] = kSteps[at % 3] * decade;
    if (at % 3 == 2) decade *= 10;
  }
  return durations;
}();

}  // namespace nnemu::explore
