#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace nnemu {

using Duration = std::chrono::nanoseconds;

// The clock of a simulated world, which starts at zero. Only a Scheduler can read it.
struct WorldClock {
  using duration = Duration;
};
using Time = std::chrono::time_point<WorldClock, Duration>;

using Deadline = std::optional<Time>;

// Returns the sum, or Time::max() if the sum would overflow.
constexpr Time saturating_add(Time time, Duration duration) {
  return duration > Time::max() - time ? Time::max() : time + duration;
}

// Formats a duration with three significant digits and a suitable unit, such as "250 us" or "4.60 ms".
std::string to_string(Duration duration);

}  // namespace nnemu
