#pragma once

#include <optional>
#include <span>
#include <vector>

// Fits value = sum of coefficient * feature, with no coefficient below zero, so that the squares of the
// relative errors are least. A 1 ms model then counts as much as a 100 ms one.
namespace nnemu::calibrate {

struct Observation {
  std::vector<double> features;  // None is negative.
  double value = 0;              // Above zero.
};

struct FittedFeature {
  double coefficient = 0;
  // The earlier features that can stand in for it in every observation, to within what a measurement could
  // show. It is then used only if they would have to go below zero, so the order says which to prefer.
  std::vector<std::size_t> mimicked_by;
};

// There must be an observation, and all must have the same number of features.
std::vector<FittedFeature> fit_relative(std::span<const Observation> observations);

// Each value as a fit to all the other observations predicts it. Nothing if it alone has some feature.
std::vector<std::optional<double>> predict_left_out(std::span<const Observation> observations);

}  // namespace nnemu::calibrate
