#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "emulator/analysis/compare/compare.h"
#include "emulator/analysis/explain/explain.h"
#include "tests/emulator/phones/small_phone.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

Override accuracy_of(const std::string& device, const std::string& range,
                     const std::string& precisions = "float32") {
  return {device + ".latency.accuracy", "{" + range + ", precisions: [" + precisions + "]}"};
}

StreamReport stream_on_npu(std::vector<Override> overrides) {
  return run_small_phone("workload: [{delegates: [npu], count: 5}]", std::move(overrides)).streams.at(0);
}

auto has_only_caveat(Caveat::Kind kind) { return ElementsAre(Field(&Caveat::kind, kind)); }

TEST(Estimate, ScalesTheMedianByTheRangeOfTheDevice) {
  const StreamReport stream = stream_on_npu({accuracy_of("devices.npu", "low: 0.7, high: 1.5")});
  EXPECT_EQ(stream.estimate.value().low, 7ms);
  EXPECT_EQ(stream.estimate.value().high, 15ms);
  EXPECT_THAT(stream.caveats, IsEmpty());
}

TEST(Estimate, IsAbsentIfNothingIsKnownOfTheDeviceThatRan) {
  const StreamReport stream = stream_on_npu({accuracy_of("devices.gpu", "low: 0.7, high: 1.5")});
  EXPECT_FALSE(stream.estimate);
  EXPECT_THAT(stream.caveats, IsEmpty());
}

TEST(Estimate, SaysIfItRestsOnAGuessOrOnAnUnfamiliarModel) {
  EXPECT_THAT(stream_on_npu({accuracy_of("devices.npu", "low: 0.5, high: 2", "")}).caveats,
              has_only_caveat(Caveat::Kind::kGuessed));
  EXPECT_THAT(stream_on_npu({{"devices.npu.basis.latency", "guessed"}}).caveats,
              has_only_caveat(Caveat::Kind::kGuessed));
  EXPECT_THAT(stream_on_npu({accuracy_of("devices.npu", "low: 0.5, high: 2", "int8")}).caveats,
              has_only_caveat(Caveat::Kind::kUnlikeFitted));
}

TEST(Estimate, IsWithdrawnIfTheScenarioChangesAFittedSpeed) {
  const auto run = [](const std::string& latency) {
    const std::string text = "{values: never, devices: [{profile: pixel3-gpu, latency: " + latency +
                             "}], models: {m: 'builtin:mobilenet_v1'}, workload: [{}]}";
    return record_run(load_scenario({text, "s.yaml"})).streams.at(0);
  };
  EXPECT_TRUE(run("{prepare: 1s}").estimate);
  const StreamReport changed = run("{dispatch: 1ms}");
  EXPECT_FALSE(changed.estimate);
  EXPECT_THAT(changed.caveats, has_only_caveat(Caveat::Kind::kUnknownError));
}

TEST(Estimate, WeighsTheStagesOfAPipelineAndTakesStatedTimesAsExact) {
  const Report report = run_small_phone(
      R"(
workload:
  - {count: 5, stages: [{name: a, model: m, delegates: [npu]}, {name: b, cpu: 5ms}, {name: c, model: m, delegates: [gpu]}]}
)",
      {accuracy_of("devices.npu", "low: 0.8, high: 1.5"), accuracy_of("devices.gpu", "low: 0.5, high: 2", ""),
       accuracy_of("cpu", "low: 0.1, high: 9")});
  const StreamReport& pipeline = report.streams.at(0);
  EXPECT_EQ(pipeline.estimate.value().low, 8ms + 5ms + 10ms);
  EXPECT_EQ(pipeline.estimate.value().high, 15ms + 5ms + 40ms);
  EXPECT_THAT(pipeline.caveats, ElementsAre(Caveat{Caveat::Kind::kGuessed, "gpu"}));
  EXPECT_EQ(pipeline.stages.at(0).estimate.value().high, 15ms);
}

std::ptrdiff_t winners(const std::string& range, const std::string& variation) {
  Grid grid{.variants = {{.source = small_phone(
                              "workload: [{name: app, delegates: [npu], count: 5}]",
                              {accuracy_of("devices.npu", range), accuracy_of("devices.gpu", range)})}}};
  grid.vary(variation);
  return std::ranges::count_if(compare(grid).rows,
                               [](const ComparisonRow& row) { return row.scores[Criterion::kMean].best; });
}

TEST(Winner, IsNamedByCompareOnlyIfTheRangesDoNotOverlap) {
  const std::string devices = "workload.app.delegates=[npu],[gpu]";
  EXPECT_EQ(winners("low: 0.8, high: 1.5", devices), 1);
  EXPECT_EQ(winners("low: 0.7, high: 1.5", devices), 0);
}

TEST(Winner, IsNamedByCompareIfTheRowsShareTheirError) {
  EXPECT_EQ(winners("low: 0.5, high: 2", "workload.app.every=9ms,20ms"), 1);
}

TEST(Winner, IsNamedByExplainOnlyIfTheRangesDoNotOverlap) {
  const auto explain_gpu = [](const std::string& range) {
    return explain(small_phone("workload: [{name: app, delegates: [gpu], count: 5}]",
                               {accuracy_of("cpu", range), accuracy_of("devices.gpu", range),
                                accuracy_of("devices.npu", range)}))
        .streams.at(0);
  };
  const StreamExplanation clear = explain_gpu("low: 0.9, high: 1.1");
  EXPECT_FALSE(clear.within_error);
  EXPECT_FALSE(clear.suggestions.at(0).within_error);
  const StreamExplanation unclear = explain_gpu("low: 0.5, high: 2");
  EXPECT_TRUE(unclear.within_error);
  EXPECT_FALSE(unclear.runs_to_repay);
  EXPECT_TRUE(unclear.suggestions.at(0).within_error);
}

}  // namespace
}  // namespace nnemu::test
