#include "emulator/analysis/coverage/coverage.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "emulator/analysis/coverage/best_set.h"
#include "emulator/report/recorder.h"
#include "emulator/report/text/wording.h"
#include "emulator/scenario/load.h"
#include "runtime/core/format.h"

namespace nnemu::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::uint64_t satisfied_by(const std::vector<Need>& needs, std::uint32_t mask) {
  const auto is_chosen = [&](const AdditionSet& set) {
    return std::ranges::all_of(set, [&](std::uint32_t member) { return (mask >> member & 1) != 0; });
  };
  return std::ranges::count_if(needs, [&](const Need& need) { return std::ranges::any_of(need, is_chosen); });
}

TEST(BestSets, EqualBruteForce) {
  constexpr std::uint32_t kAdditions = 9;
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Need> needs(random() % 25);
    for (Need& need : needs) {
      need.resize(random() % 3);
      for (AdditionSet& set : need) {
        const std::uint32_t rarity = 2 + random() % 4;
        for (std::uint32_t member = 0; member < kAdditions; ++member) {
          if (random() % rarity == 0) set.push_back(member);
        }
      }
    }
    std::vector<std::uint64_t> most(kAdditions + 1);
    for (std::uint32_t mask = 0; mask < 1U << kAdditions; ++mask)
      most[std::popcount(mask)] = std::max(most[std::popcount(mask)], satisfied_by(needs, mask));

    const std::vector<BestSet> best = find_best_sets(needs, 5);
    for (std::size_t size = 0; size <= 5; ++size) {
      std::uint32_t mask = 0;
      for (const std::uint32_t member : best[size].chosen) mask |= 1U << member;
      ASSERT_EQ(best[size].satisfied, most[size]) << "round " << round;
      ASSERT_EQ(satisfied_by(needs, mask), most[size]);
      ASSERT_EQ(std::ssize(best[size].chosen), std::ranges::find(most, most[size]) - most.begin());
    }
  }
}

// Returns a model that applies the operations one after another.
std::string chain_of(const std::vector<std::string>& operations, const std::string& shape = "[4]") {
  std::vector<std::string> steps;
  steps.reserve(operations.size());
  for (const std::string& operation : operations)
    steps.push_back(
        fmt::format("{{op: {}, inputs: [t{}], outputs: t{}}}", operation, steps.size(), steps.size() + 1));
  return fmt::format("{{inputs: {{t0: {{type: float32, shape: {}}}}}, operations: [{}], outputs: t{}}}",
                     shape, joined(steps), steps.size());
}

Scenario zoo_on(const std::string& device, const std::vector<std::string>& models) {
  std::string text = fmt::format("values: never\ndevices: [{{name: npu, {}}}]\nmodels:\n", device);
  std::string workload = "workload:\n";
  for (std::size_t at = 0; at < models.size(); ++at) {
    text += fmt::format("  m{}: {}\n", at, models[at]);
    workload += fmt::format("  - {{name: m{0}, model: m{0}, framework: tflite}}\n", at);
  }
  return load_scenario({text + workload, "s.yaml"});
}

CoverageReport coverage_of(const Scenario& scenario) {
  return measure_coverage(list_zoo({}, scenario), scenario.devices.front());
}

TEST(Coverage, EqualsRunningEverySetOfOperators) {
  const std::vector<std::string> operators = {"RELU", "TANH", "LOGISTIC", "ABS", "NEG"};
  std::mt19937 random(2);
  for (const std::string access : {"direct", "nnapi", "direct", "nnapi"}) {
    std::vector<std::string> models;
    for (int model = 0; model < 6; ++model) {
      std::vector<std::string> chain(1 + random() % 3);
      for (std::string& operation : chain) operation = operators[random() % operators.size()];
      models.push_back(chain_of(chain, random() % 4 == 0 ? "[64]" : "[4]"));
    }
    const auto with = [&](std::uint32_t mask) {
      std::vector<std::string> listed;
      for (std::size_t at = 0; at < operators.size(); ++at) {
        if ((mask >> at & 1) != 0) listed.push_back(operators[at]);
      }
      const bool lifts_limit = (mask >> operators.size()) != 0;
      return zoo_on(fmt::format("access: {}, supports: {{operations: [{}], except: [{}]}}", access,
                                joined(listed), lifts_limit ? "" : "{dimension: '> 8'}"),
                    models);
    };
    std::vector<std::uint64_t> most(7);
    std::vector<std::uint64_t> most_with_limit(7);
    for (std::uint32_t mask = 0; mask < 64; ++mask) {
      const std::uint64_t whole = std::ranges::count_if(
          record_run(with(mask)).streams,
          [](const StreamReport& stream) { return !stream.partitions.empty() && stream.cpu_nodes.empty(); });
      const int size = std::popcount(mask);
      most_with_limit[size] = std::max(most_with_limit[size], whole);
      if (mask < 32) most[size] = std::max(most[size], whole);
    }
    const CoverageReport coverage = coverage_of(with(0));
    for (std::size_t size = 1; size <= kMaxAdditions; ++size) {
      EXPECT_EQ(coverage.best[size - 1].whole, most[size]) << access << size;
      EXPECT_EQ(coverage.best_with_limits[size - 1].whole, most_with_limit[size]) << access << size;
    }
  }
}

TEST(Coverage, AnExcludedOperatorIsAnOperatorAndEachTypeIsALimit) {
  const std::vector<std::string> models = {chain_of({"TANH"}), chain_of({"RELU"})};
  const CoverageReport excluded =
      coverage_of(zoo_on("access: direct, supports: {except: [{operation: [TANH, ABS]}]}", models));
  EXPECT_EQ(excluded.whole, 1);
  EXPECT_THAT(excluded.best[4].add, ElementsAre("TANH"));
  EXPECT_THAT(excluded.best[0].gained_models, ElementsAre("m0"));

  const CoverageReport typed = coverage_of(zoo_on("supports: {except: [{type: [int32, float32]}]}", models));
  EXPECT_THAT(typed.best[4].add, IsEmpty());
  EXPECT_THAT(typed.best_with_limits[0].add, ElementsAre("{type: float32}"));
  EXPECT_EQ(typed.best_with_limits[0].gain, 2);
}

TEST(Coverage, AHigherFeatureLevelIsOneAddition) {
  const CoverageReport coverage = coverage_of(zoo_on("feature_level: 1, supports: {operations: [RELU, NEG]}",
                                                     {chain_of({"NEG"}), chain_of({"ABS"})}));
  EXPECT_EQ(coverage.best[4].whole, 0);
  EXPECT_THAT(coverage.best_with_limits[0].add, ElementsAre("feature level 3"));
  EXPECT_THAT(coverage.best_with_limits[1].add, ElementsAre("ABS", "feature level 3"));
  EXPECT_EQ(coverage.best_with_limits[1].whole, 2);
}

TEST(Coverage, NoAdditionLiftsALimitOfTheFramework) {
  const CoverageReport coverage = coverage_of(
      zoo_on("supports: {operations: []}", {"{inputs: {x: {type: float32, shape: [4]}}, operations: [{op: "
                                            "RANK, inputs: [x], outputs: y}], outputs: y}"}));
  EXPECT_THAT(coverage.models[0].needs, IsEmpty());
  EXPECT_THAT(coverage.models[0].blocked_by, testing::Not(IsEmpty()));
  EXPECT_EQ(coverage.best_with_limits[4].whole, 0);
}

}  // namespace
}  // namespace nnemu::test
