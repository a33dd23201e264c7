#include "emulator/base/distribution.h"

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>

namespace nnemu {
namespace {

// The 99th percentile of a normal distribution lies this many standard deviations above its mean.
constexpr double kNormalP99 = 2.3263478740408408;

double nanoseconds_in(Duration duration) { return static_cast<double>(duration.count()); }

}  // namespace

Distribution::Distribution(Shape shape) : shape_(std::move(shape)) {
  const auto* lognormal = std::get_if<Lognormal>(&shape_);
  if (lognormal != nullptr && lognormal->median > Duration::zero()) {
    sigma_ = std::log(nanoseconds_in(lognormal->p99) / nanoseconds_in(lognormal->median)) / kNormalP99;
  }
}

Duration Distribution::mean() const {
  if (const auto* lognormal = std::get_if<Lognormal>(&shape_)) {
    return to_duration(nanoseconds_in(lognormal->median) * std::exp(sigma_ * sigma_ / 2));
  }
  if (const auto* exponential = std::get_if<Exponential>(&shape_)) return exponential->mean;
  if (const auto* uniform = std::get_if<Uniform>(&shape_))
    return uniform->min + (uniform->max - uniform->min) / 2;
  if (const auto* samples = std::get_if<Samples>(&shape_)) {
    double sum = 0;
    for (const Duration value : samples->values) sum += nanoseconds_in(value);
    return to_duration(sum / static_cast<double>(samples->values.size()));
  }
  return std::get<Duration>(shape_);
}

Duration Distribution::draw_varying(Random& random) const {
  namespace draws = boost::random;
  if (const auto* lognormal = std::get_if<Lognormal>(&shape_)) {
    const double spread = sigma_ * draws::normal_distribution<>()(random);
    return to_duration(nanoseconds_in(lognormal->median) * std::exp(spread));
  }
  if (const auto* exponential = std::get_if<Exponential>(&shape_)) {
    return to_duration(nanoseconds_in(exponential->mean) * draws::exponential_distribution<>()(random));
  }
  using UniformInteger = draws::uniform_int_distribution<std::int64_t>;
  if (const auto* uniform = std::get_if<Uniform>(&shape_)) {
    return Duration(UniformInteger(uniform->min.count(), uniform->max.count())(random));
  }
  const std::vector<Duration>& values = std::get<Samples>(shape_).values;
  return values[UniformInteger(0, std::ssize(values) - 1)(random)];
}

}  // namespace nnemu
