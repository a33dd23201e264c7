#include <gmock/gmock.h>

#include "emulator/analysis/explore/shrinker.h"
#include "runtime/core/format.h"
#include "tests/emulator/explore/searching.h"

namespace nnemu::explore {
namespace {

using testing::SizeIs;

// Each stream waits 1 ms for every stream before it, so the last one fails only behind half of the others.
ScenarioSource crowd_of(int streams) {
  std::string workload = "workload:\n";
  for (int at = 1; at < streams; ++at) workload += fmt::format("- {{name: s{}, model: add, count: 3}}\n", at);
  return phone_with(workload +
                    fmt::format("- {{name: last, model: add, expect: {{max: '<= {}ms'}}}}", streams / 2));
}

std::uint64_t trials_to_shrink(int streams) {
  const TrialRunner runner(crowd_of(streams));
  const Settings settings;
  const ShouldStop never;
  Shrinker shrinker(runner, settings,
                    {runner.as_written(), runner.first_trial(), runner.first_trial().symptoms.at(0)}, never);
  shrinker.minimise();
  EXPECT_THAT(shrinker.failure().trial.executions, testing::AllOf(SizeIs(streams / 2 + 1), testing::Each(1)));
  return shrinker.trials();
}

TEST(Growth, ShrinkingTenTimesTheStreamsTakesAboutAsManyTrials) {
  EXPECT_LE(trials_to_shrink(400), trials_to_shrink(40) * 1.4);
}

TEST(Growth, ManyStreamsThatFailAlikeAreOneFinding) {
  const auto findings_with = [](int streams) {
    std::string workload = "workload:\n";
    for (int at = 0; at < streams; ++at)
      workload += fmt::format("- {{name: s{0}, model: add, start: {0}s, expect: {{max: '< 4ms'}}}}\n", at);
    ScenarioSource source = phone_with(workload);
    source.overrides = {{"devices.npu.latency.dispatch", "{exponential: {mean: 1ms}}"}};
    return search(source, {.runs = 100}).findings.size();
  };
  EXPECT_EQ(findings_with(3), 3);
  EXPECT_EQ(findings_with(30), 1);
}

TEST(Growth, ManyDevicesThatFailAlikeAreOneFindingForEachActivity) {
  ScenarioSource source = phone_with("workload: [{model: add}]");
  for (int at = 0; at < 30; ++at) source.overrides.push_back({"devices.+.name", fmt::format("d{}", at)});
  EXPECT_THAT(search(source, inventing({kind_of(Hang())}, 100)).findings, SizeIs(testing::Le(2)));
}

TEST(Growth, LaterTrialsComputeNothingAgain) {
  for (const char* access : {"nnapi", "direct"}) {
    for (const char* count : {"2", "100"}) {
      const TrialRunner runner({fmt::format(R"(
devices: [{{name: gpu, access: {}, supports: {{except: [SOFTMAX]}}, numerics: {{float: float16}}}}]
models: {{words: builtin:keyword_spotter}}
workload: [{{framework: tflite, count: {}}}])",
                                            access, count),
                                "phone.yaml"});
      const std::uint64_t computed = runner.result_cache().additions();
      ASSERT_TRUE(runner.first_trial().checked_values);
      Variant variant = runner.as_written();
      ++variant.seed;
      EXPECT_TRUE(runner.run(variant).checked_values);
      EXPECT_EQ(runner.result_cache().additions(), computed) << access << ' ' << count;
    }
  }
}

}  // namespace
}  // namespace nnemu::explore
