#pragma once

#include <variant>
#include <vector>

#include "emulator/base/random.h"
#include "runtime/core/time.h"

namespace nnemu {

// About 18 years. Computed durations stop here, so that the sum of a step's parts cannot overflow.
inline constexpr Duration kLongestDuration{std::int64_t{1} << 59};

// The nearest whole duration from zero to kLongestDuration.
inline Duration to_duration(double nanoseconds) {
  if (!(nanoseconds > 0)) return Duration::zero();
  if (nanoseconds >= static_cast<double>(kLongestDuration.count())) return kLongestDuration;
  return Duration(static_cast<std::int64_t>(nanoseconds + 0.5));  // NOLINT(bugprone-incorrect-roundings)
}

// A duration that may differ from one draw to the next. The default is always zero.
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
  double sigma_ = 0;  // Of a lognormal's logarithm.
};

}  // namespace nnemu
