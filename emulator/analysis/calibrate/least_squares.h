#pragma once

#include <optional>
#include <span>
#include <vector>

// Non-negative least squares. It fits value = sum of coefficient * feature, with no negative coefficient, and
// minimises the squared relative errors. A 1 ms model therefore has the same weight as a 100 ms one.
namespace nnemu::calibrate {

struct Observation {
  std::vector<double> features;  // No feature may be negative.
  double value = 0;              // Must be positive.
};

struct FittedFeature {
  double coefficient = 0;
  // The earlier features with which this one is collinear, to within measurement noise. If there are any,
  // this feature is used only where they would otherwise need negative coefficients. The order of features
  // thus says which to prefer.
  std::vector<std::size_t> collinear_with;
};

// Needs at least one observation. All observations must have the same number of features.
std::vector<FittedFeature> fit_relative(std::span<const Observation> observations);

// Leave-one-out cross-validation: predicts each value from a fit to all the other observations. There is no
// prediction for an observation that is the only one to have some feature.
std::vector<std::optional<double>> predict_left_out(std::span<const Observation> observations);

}  // namespace nnemu::calibrate
