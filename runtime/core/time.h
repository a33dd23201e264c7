#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace nnemu {

using Duration = std::chrono::nanoseconds;

// The world's own clock, which starts at zero. Only a Scheduler can read it.
struct WorldClock {
  using duration = Duration;
};
using Time = std::chrono::time_point<WorldClock, Duration>;

using Deadline = std::optional<Time>;

// The sum, or the end of time if that comes first.
constexpr Time saturating_add(Time time, Duration duration) {
  return duration > Time::max() - time ? Time::max() : time + duration;
}

// Three significant digits in the nearest unit: "250 us", "4.60 ms".
std::string to_string(Duration duration);

}  // namespace nnemu
