#pragma once

#include <variant>
#include <vector>

#include "emulator/base/random.h"
#include "runtime/core/time.h"

namespace nnemu {

// Computed durations are clamped to this, about 18 years, so that adding up the parts of a step cannot
// overflow.
inline constexpr Duration kLongestDuration{std::int64_t{1} << 59};

// Rounds to whole nanoseconds, and clamps the result to the range from zero to kLongestDuration.
inline Duration to_duration(double nanoseconds) {
  if (!(nanoseconds > 0)) return Duration::zero();
  if (nanoseconds >= static_cast<double>(kLongestDuration.count())) return kLongestDuration;
  return Duration(static_cast<std::int64_t>(nanoseconds + 0.5));  // NOLINT(bugprone-incorrect-roundings)
}

// A probability distribution of durations. A default-constructed one always yields zero.
class Distribution {
 public:
  struct Exponential {
    Duration mean;
  };
  struct Uniform {
    Duration min, max;
  };
  struct Lognormal {
    Duration median, p99;
  };
  struct Samples {
    std::vector<Duration> values;
  };
  using Shape = std::variant<Duration, Exponential, Uniform, Lognormal, Samples>;

  Distribution() = default;
  explicit Distribution(Shape shape);

  const Shape& shape() const { return shape_; }
  bool is_fixed() const { return std::holds_alternative<Duration>(shape_); }
  Duration mean() const;
  Duration draw(Random& random) const {
    return is_fixed() ? std::get<Duration>(shape_) : draw_varying(random);
  }

 private:
  Duration draw_varying(Random& random) const;

  Shape shape_ = Duration::zero();
  double sigma_ = 0;  // For a lognormal distribution, this is the standard deviation of the logarithm.
};

}  // namespace nnemu
