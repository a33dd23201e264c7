#include "emulator/analysis/calibrate/least_squares.h"

#include <gmock/gmock.h>

#include <numeric>

#include "emulator/base/random.h"

namespace nnemu::calibrate {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

double fitted_value(const std::vector<FittedFeature>& fitted, const Observation& observation) {
  double value = 0;
  for (std::size_t at = 0; at < fitted.size(); ++at)
    value += fitted[at].coefficient * observation.features[at];
  return value;
}

// The features differ by many orders of magnitude, as a count of calls and a count of multiply-adds do.
std::vector<Observation> scattered_observations(std::uint64_t seed, std::size_t count) {
  Random random(seed, "observations", "");
  const auto draw = [&] { return static_cast<double>(1 + random() % 1000); };
  std::vector<Observation> observations(count);
  for (Observation& observation : observations)
    observation = {{1, 1e3 * draw(), 1e6 * draw(), draw()}, draw()};
  return observations;
}

TEST(LeastSquares, RecoversExactCoefficients) {
  std::vector<Observation> observations = scattered_observations(1, 12);
  const std::vector<double> truth = {500, 2e-3, 0, 7};
  for (auto& [features, value] : observations)
    value = std::inner_product(truth.begin(), truth.end(), features.begin(), 0.0);
  const std::vector<FittedFeature> fitted = fit_relative(observations);
  for (std::size_t at = 0; at < truth.size(); ++at)
    EXPECT_NEAR(fitted[at].coefficient, truth[at], 1e-9 * truth[at] + 1e-12) << at;
}

TEST(LeastSquares, WeighsErrorsByTheValue) {
  // (x / 1 - 1)^2 + (x / 3 - 1)^2 has its minimum at 1.2. Absolute errors would give 2.
  EXPECT_NEAR(fit_relative(std::vector<Observation>{{{1}, 1}, {{1}, 3}})[0].coefficient, 1.2, 1e-12);
}

// At the best fit, no change of a coefficient that keeps it non-negative reduces the error.
TEST(LeastSquares, NoAllowedChangeHelps) {
  int at_zero = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const std::vector<Observation> observations = scattered_observations(seed, 20);
    const std::vector<FittedFeature> fitted = fit_relative(observations);
    for (std::size_t at = 0; at < fitted.size(); ++at) {
      double slope = 0;
      double scale = 0;
      for (const Observation& one : observations) {
        slope += (fitted_value(fitted, one) / one.value - 1) * one.features[at] / one.value;
        scale += one.features[at] / one.value;
      }
      ASSERT_GE(fitted[at].coefficient, 0);
      ASSERT_GT(slope / scale, -1e-6) << seed;
      ASSERT_TRUE(fitted[at].coefficient == 0 || slope / scale < 1e-6) << seed;
      at_zero += fitted[at].coefficient == 0 ? 1 : 0;
    }
  }
  EXPECT_GT(at_zero, 50);
}

TEST(LeastSquares, PrefersTheEarlierOfTwoCollinearFeatures) {
  const auto fitted =
      fit_relative(std::vector<Observation>{{{1, 1, 31}, 12}, {{2, 1, 31}, 14}, {{5, 1, 31}, 20}});
  EXPECT_NEAR(fitted[1].coefficient, 10, 1e-9);
  EXPECT_THAT(fitted[1].collinear_with, IsEmpty());
  EXPECT_EQ(fitted[2].coefficient, 0);
  EXPECT_THAT(fitted[2].collinear_with, ElementsAre(1));
}

TEST(LeastSquares, UsesACollinearFeatureWhenTheOthersWouldBeNegative) {
  const std::vector<Observation> observations = {{{2, 1, 1}, 11}, {{1, 1, 2}, 12}};
  const auto fitted = fit_relative(observations);
  EXPECT_THAT(fitted[2].collinear_with, ElementsAre(0, 1));
  for (const Observation& one : observations) EXPECT_NEAR(fitted_value(fitted, one), one.value, 1e-9);
}

TEST(LeastSquares, LeavingOneOutEqualsFittingTheRest) {
  const std::vector<Observation> observations = scattered_observations(7, 13);
  const auto predictions = predict_left_out(observations);
  for (std::size_t at = 0; at < observations.size(); ++at) {
    std::vector<Observation> rest = observations;
    rest.erase(rest.begin() + at);
    EXPECT_NEAR(predictions[at].value_or(-1), fitted_value(fit_relative(rest), observations[at]), 1e-6);
  }
}

TEST(LeastSquares, DoesNotPredictTheOnlyObservationOfAFeature) {
  EXPECT_THAT(predict_left_out(std::vector<Observation>{{{1, 0}, 2}, {{1, 0}, 2}, {{1, 1}, 5}}),
              ElementsAre(testing::Ne(std::nullopt), testing::Ne(std::nullopt), std::nullopt));
}

}  // namespace
}  // namespace nnemu::calibrate
