#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "emulator/base/distribution.h"

namespace nnemu {
namespace {

using namespace std::chrono_literals;

// Returns sorted draws, in microseconds.
std::vector<double> many_draws(const Distribution& distribution) {
  Random random(1, "test", "draws");
  std::vector<double> draws(100'000);
  for (double& draw : draws) draw = static_cast<double>(distribution.draw(random).count()) / 1e3;
  std::ranges::sort(draws);
  return draws;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

TEST(Random, DependsOnSeedPurposeAndNameAlone) {
  EXPECT_EQ(Random(7, "dispatch", "npu")(), Random(7, "dispatch", "npu")());
  const std::set firsts{Random(7, "dispatch", "npu")(), Random(8, "dispatch", "npu")(),
                        Random(7, "compute", "npu")(), Random(7, "dispatch", "gpu")(),
                        Random(7, "dispatchn", "pu")()};
  EXPECT_EQ(firsts.size(), 5);
}

TEST(Random, ChanceHasItsProbability) {
  Random random(1, "test", "chance");
  int hits = 0;
  for (int round = 0; round < 100'000; ++round) {
    ASSERT_FALSE(random.chance(0));
    ASSERT_TRUE(random.chance(1));
    hits += random.chance(0.1) ? 1 : 0;
  }
  EXPECT_NEAR(hits, 10'000, 400);  // The margin is four standard deviations.
}

TEST(Distribution, AFixedDurationUsesNoRandomNumbers) {
  Random random(1, "test", "fixed");
  Random untouched = random;
  EXPECT_EQ(Distribution().draw(random), 0ns);
  EXPECT_EQ(Distribution(Duration(3ms)).draw(random), 3ms);
  EXPECT_EQ(random(), untouched());
}

TEST(Distribution, LognormalHasItsMedianAndTail) {
  const Distribution lognormal(Distribution::Lognormal{100us, 400us});
  const std::vector<double> draws = many_draws(lognormal);
  EXPECT_NEAR(draws[50'000], 100, 1);
  EXPECT_NEAR(draws[99'000], 400, 12);
  EXPECT_NEAR(mean_of(draws), 119.43, 1);  // 100 * exp((ln 4 / 2.3263)^2 / 2)
  EXPECT_NEAR(lognormal.mean().count(), 119'430, 10);
}

TEST(Distribution, ExponentialHasItsMeanAndMedian) {
  const std::vector<double> draws = many_draws(Distribution(Distribution::Exponential{1ms}));
  EXPECT_NEAR(mean_of(draws), 1000, 13);
  EXPECT_NEAR(draws[50'000], 693, 13);
}

TEST(Distribution, UniformFillsItsRange) {
  const Distribution uniform(Distribution::Uniform{1ms, 3ms});
  const std::vector<double> draws = many_draws(uniform);
  EXPECT_NEAR(draws.front(), 1000.5, 0.5);
  EXPECT_NEAR(draws.back(), 2999.5, 0.5);
  EXPECT_EQ(uniform.mean(), 2ms);
}

TEST(Distribution, SamplesAreDrawnEvenly) {
  const Distribution samples(Distribution::Samples{{1ms, 1ms, 7ms}});
  const std::vector<double> draws = many_draws(samples);
  EXPECT_EQ(std::set(draws.begin(), draws.end()), (std::set<double>{1000, 7000}));
  EXPECT_NEAR(mean_of(draws), 3000, 40);
  EXPECT_EQ(samples.mean(), 3ms);
}

TEST(Distribution, AVeryLongTailCannotOverflow) {
  const std::vector<double> draws = many_draws(Distribution(Distribution::Lognormal{1ns, 100'000h}));
  EXPECT_GE(draws.front(), 0);
  EXPECT_EQ(draws.back(), static_cast<double>(kLongestDuration.count()) / 1e3);
}

}  // namespace
}  // namespace nnemu
