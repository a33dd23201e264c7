#include "emulator/analysis/calibrate/least_squares.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace nnemu::calibrate {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Features = std::vector<Eigen::Index>;

// A feature that differs from a linear combination of others by less than this fraction counts as collinear
// with them.
constexpr double kCollinearityThreshold = 0.02;
// A feature with a smaller weight in that combination is not listed in `collinear_with`.
constexpr double kMinCollinearWeight = 0.05;
constexpr double kLeastGain = 1e-9;

// Each observation is divided by its value, so the system to fit is A x = 1. `products` is A'A, and `sums` is
// A'1.
struct NormalEquations {
  explicit NormalEquations(std::size_t features)
      : products(MatrixXd::Zero(features, features)), sums(VectorXd::Zero(features)) {}

  NormalEquations with(std::span<const Observation> observations) const {
    NormalEquations more = *this;
    for (const auto& [features, value] : observations) {
      for (Eigen::Index row = 0; row < sums.size(); ++row) {
        more.sums[row] += features[row] / value;
        for (Eigen::Index column = 0; column < sums.size(); ++column)
          more.products(row, column) += features[row] / value * features[column] / value;
      }
    }
    return more;
  }

  MatrixXd products;
  VectorXd sums;
};

// Solves products * x = right, with x zero outside the chosen features.
VectorXd solve_among(const MatrixXd& products, const VectorXd& right, const Features& chosen) {
  MatrixXd part = MatrixXd::Identity(right.size(), right.size());
  VectorXd solution = VectorXd::Zero(right.size());
  for (const Eigen::Index row : chosen) {
    solution[row] = right[row];
    for (const Eigen::Index column : chosen) part(row, column) = products(row, column);
  }
  return part.llt().solve(solution);
}

// Moves x towards the best fit with the active features, and drops each that reaches zero on the way.
void move_to_solution(const NormalEquations& equations, Features& active, VectorXd& x) {
  while (true) {
    const VectorXd target = solve_among(equations.products, equations.sums, active);
    // `reach` is the fraction of the way to `target` that x can move before a coefficient becomes negative.
    // `blocking` is the feature whose coefficient reaches zero there.
    double reach = 1;
    std::optional<Eigen::Index> blocking;
    for (const Eigen::Index feature : active) {
      if (target[feature] >= 0 || x[feature] / (x[feature] - target[feature]) > reach) continue;
      reach = x[feature] / (x[feature] - target[feature]);
      blocking = feature;
    }
    x += reach * (target - x);
    if (!blocking) return;
    x[*blocking] = 0;
    std::erase(active, *blocking);
  }
}

// Returns the linear combination of `others` that approximates a feature, if there is one. All columns must
// have unit length.
std::optional<VectorXd> find_combination(const MatrixXd& products, Eigen::Index feature,
                                         const Features& others) {
  const VectorXd overlaps = products.col(feature);
  VectorXd mix = solve_among(products, overlaps, others);
  // The left side is the squared distance between the feature's column and the combination.
  if (overlaps[feature] - mix.dot(overlaps) > kCollinearityThreshold * kCollinearityThreshold)
    return std::nullopt;
  return mix;
}

// This is Lawson and Hanson's active-set method, with one change: it adds the first feature that improves the
// fit, not the one that improves it most. The iteration limit only guards against rounding errors.
VectorXd solve_non_negative(const NormalEquations& equations, const Features& by_preference) {
  constexpr int kMaxIterations = 1000;
  VectorXd x = VectorXd::Zero(equations.sums.size());
  Features active;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const VectorXd gain = equations.sums - equations.products.lazyProduct(x);
    const auto joining = std::ranges::find_if(by_preference, [&](Eigen::Index feature) {
      return gain[feature] > kLeastGain && !find_combination(equations.products, feature, active);
    });
    if (joining == by_preference.end()) break;
    active.push_back(*joining);
    move_to_solution(equations, active, x);
  }
  return x;
}

std::vector<FittedFeature> solve(NormalEquations equations) {
  const Eigen::Index count = equations.sums.size();
  VectorXd scales = VectorXd::Zero(count);  // These scale each column of A to unit length.
  for (Eigen::Index at = 0; at < count; ++at) {
    if (equations.sums[at] > 0) scales[at] = 1 / std::sqrt(equations.products(at, at));
  }
  equations.products = scales.asDiagonal() * equations.products * scales.asDiagonal();
  equations.sums = equations.sums.cwiseProduct(scales);

  std::vector<FittedFeature> fitted(count);
  Features distinct;
  Features collinear;
  for (Eigen::Index at = 0; at < count; ++at) {
    const std::optional<VectorXd> mix = find_combination(equations.products, at, distinct);
    (mix ? collinear : distinct).push_back(at);
    for (const Eigen::Index other : distinct) {
      if (mix && std::abs((*mix)[other]) > kMinCollinearWeight) fitted[at].collinear_with.push_back(other);
    }
  }
  distinct.insert(distinct.end(), collinear.begin(), collinear.end());
  const VectorXd x = solve_non_negative(equations, distinct);
  for (Eigen::Index at = 0; at < count; ++at) fitted[at].coefficient = std::max(0.0, x[at] * scales[at]);
  return fitted;
}

std::optional<double> predict_from(const NormalEquations& others, const Observation& observation) {
  const std::vector<FittedFeature> fitted = solve(others);
  double value = 0;
  for (Eigen::Index at = 0; at < others.sums.size(); ++at) {
    if (observation.features[at] > 0 && others.sums[at] == 0) return std::nullopt;
    value += fitted[at].coefficient * observation.features[at];
  }
  return value;
}

// Predicts each observation of `part` from all the others. `outside` holds the observations that are not in
// `part`. Splitting the observations in halves avoids quadratic time. It also avoids subtracting sums, which
// could lose precision.
void predict_each(const NormalEquations& outside, std::span<const Observation> part,
                  std::vector<std::optional<double>>& predictions) {
  if (part.size() == 1) return predictions.push_back(predict_from(outside, part.front()));
  const auto front = part.first(part.size() / 2);
  const auto back = part.subspan(front.size());
  predict_each(outside.with(back), front, predictions);
  predict_each(outside.with(front), back, predictions);
}

}  // namespace

std::vector<FittedFeature> fit_relative(std::span<const Observation> observations) {
  return solve(NormalEquations(observations.front().features.size()).with(observations));
}

std::vector<std::optional<double>> predict_left_out(std::span<const Observation> observations) {
  std::vector<std::optional<double>> predictions;
  predict_each(NormalEquations(observations.front().features.size()), observations, predictions);
  return predictions;
}

}  // namespace nnemu::calibrate
