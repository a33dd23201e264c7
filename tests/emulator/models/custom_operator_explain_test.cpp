#include "emulator/analysis/compare/compare.h"
#include "emulator/analysis/explain/explain.h"
#include "tests/emulator/models/tflite_writer.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

TEST(CustomOperators, AreExplainedAndComparedForTimingOnly) {
  TfliteWriter file;
  const int x = file.add(fb::Code::RELU, {file.input(f32({1, 800}))});
  const int angle = file.tensor(f32({1, 800}));
  file.add({.code = CUSTOM, .inputs = {x}, .outputs = {angle}, .custom_name = "Angle"});
  const ScratchFolder folder;
  const ScenarioSource source =
      ScenarioSource::from_model(folder.write("angle.tflite", file.bytes({angle})), {"phone-gpu"});

  const StreamExplanation stream = explain(source).streams.at(0);
  EXPECT_EQ(stream.placement.steps.size(), 2);
  EXPECT_EQ(stream.placement.exclusions.at(0).rule, Exclusion::Rule::kOperations);
  EXPECT_TRUE(stream.current.unknown_cost.has_value());
  EXPECT_FALSE(stream.runs_to_repay.has_value());
  EXPECT_THAT(stream.notes, testing::Contains(testing::ContainsRegex("Timing only.*Angle")));

  const ComparisonReport comparison = compare({.variants = {{.source = source}}});
  EXPECT_EQ(comparison.rows.at(0).stream.latency.mean, stream.current.latency.mean);
  EXPECT_EQ(comparison.rows[0].scores[Criterion::kWrong].value, std::nullopt);
}

}  // namespace
}  // namespace nnemu::test
