#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"

namespace nnemu::reader {
namespace {

using Shape = Distribution::Shape;
using Exponential = Distribution::Exponential;
using Uniform = Distribution::Uniform;
using Lognormal = Distribution::Lognormal;

constexpr int kWidestLognormal = 10'000;

constexpr Key<Exponential> kExponentialKeys[] = {
    key<&Exponential::mean, Interval>("mean", "The mean duration.").required(),
};

constexpr Key<Uniform> kUniformKeys[] = {
    key<&Uniform::min, Interval>("min", "The shortest duration.").required(),
    key<&Uniform::max, Interval>("max", "The longest duration.").required(),
};

constexpr Key<Lognormal> kLognormalKeys[] = {
    key<&Lognormal::median, Interval>("median", "The median duration.").required(),
    key<&Lognormal::p99, Interval>("p99", "The 99th percentile of the durations.").required(),
};

// If a profile has already set a distribution of the same kind, only the parameters that change need to be
// given.
template <class T, const auto& kKeys>
const T& read_shape(const Node& node, Shape& shape) {
  if (T* earlier = std::get_if<T>(&shape)) {
    Section<kKeys>::amend(node, *earlier);
  } else {
    Section<kKeys>::read_into(node, shape.emplace<T>());
  }
  return std::get<T>(shape);
}

void read_exponential(const Node& node, Shape& shape) {
  if (read_shape<Exponential, kExponentialKeys>(node, shape).mean == Duration::zero())
    shape = Duration::zero();
}

void read_uniform(const Node& node, Shape& shape) {
  const auto& [min, max] = read_shape<Uniform, kUniformKeys>(node, shape);
  if (min > max) node.fail("'min' is above 'max'", "Swap them, or check their units.");
}

void read_lognormal(const Node& node, Shape& shape) {
  const auto& [median, p99] = read_shape<Lognormal, kLognormalKeys>(node, shape);
  if (median == Duration::zero() || p99 < median || p99 / kWidestLognormal > median) {
    node.fail("a lognormal needs a 'median' above 0, and a 'p99' from 1 to 10000 times that",
              "Check both and their units.");
  }
}

void read_samples(const Node& node, Shape& shape) {
  std::vector<Duration>& values = shape.emplace<Distribution::Samples>().values;
  ListOf<Interval>::read_into(node, values);
  if (values.empty()) node.fail("'samples' is empty", "List at least one duration.");
}

constexpr Key<Shape> kShapeKeys[] = {
    key<read_exponential, Section<kExponentialKeys>>(
        "exponential", "An exponential distribution, as for the gaps between independent arrivals."),
    key<read_uniform, Section<kUniformKeys>>("uniform", "A uniform distribution over a range of durations."),
    key<read_lognormal, Section<kLognormalKeys>>(
        "lognormal", "A lognormal distribution: mostly near the median, with a long tail."),
    key<read_samples, EntriesOf<Interval>>("samples", "One of these measured durations, picked at random."),
};

}  // namespace

void VaryingInterval::read_into(const Node& node, Distribution& distribution) {
  Shape shape = distribution.shape();
  if (node.is_mapping()) {
    Section<kShapeKeys>::read_into(node, shape);
    if (node.entries.size() != 1) {
      node.fail(node.subject() + " must have exactly one distribution",
                "Use one of: exponential, uniform, lognormal, samples.");
    }
  } else {
    shape = Interval::read(node);
  }
  distribution = Distribution(std::move(shape));
}

Form VaryingInterval::form() {
  return compound_form(Form::Type::kEither, {Interval::form, Section<kShapeKeys>::form}, "varying_duration");
}

}  // namespace nnemu::reader
