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

StreamExplanation explain_on_gpu(TfliteWriter& file, int output) {
  const ScratchFolder folder;
  const std::string path = folder.write("model.tflite", file.bytes({output})).string();
  return explain({"devices: [{name: gpu, access: direct, supports: {rules: tflite-gpu}}, {name: "
                  "dsp}]\nvalues: never\n"
                  "models: {net: '" +
                      path + "'}\nworkload: [{}]",
                  "test.yaml"})
      .streams.at(0);
}

// Returns the numbers of the nodes that a rule keeps from a delegate.
std::vector<std::uint32_t> nodes_excluded(const StreamExplanation& stream, std::string_view delegate,
                                          Exclusion::Rule rule) {
  std::vector<std::uint32_t> nodes;
  for (const Exclusion& exclusion : stream.placement.exclusions) {
    if (exclusion.device != delegate || exclusion.rule != rule) continue;
    for (const std::size_t at : exclusion.operations) nodes.push_back(stream.placement.operations[at].number);
  }
  return nodes;
}

TEST(ExplainTflite, GivesAnOperatorVersionAsTheReason) {
  TfliteWriter file;
  const int x = file.add(TANH, {file.input(f32({1, 8}))});
  const int y = file.tensor(f32());
  file.add({.code = LOGISTIC, .inputs = {x}, .outputs = {y}, .version = 9});
  const StreamExplanation stream = explain_on_gpu(file, y);
  EXPECT_THAT(nodes_excluded(stream, "gpu", Exclusion::Rule::kVersion), ElementsAre(1));
  EXPECT_THAT(nodes_excluded(stream, "nnapi", Exclusion::Rule::kVersion), ElementsAre(1));
}

TEST(ExplainTflite, GivesATypeAsTheReason) {
  TfliteWriter file;
  const int x = file.input(i64({1, 8}));
  const StreamExplanation stream = explain_on_gpu(file, file.add(ADD, {x, x}, i64()));
  EXPECT_THAT(nodes_excluded(stream, "nnapi", Exclusion::Rule::kType), ElementsAre(0));
}

TEST(ExplainTflite, NamesTheNodeThatMakesATensorDynamic) {
  TfliteWriter file;
  const int x = file.add(TANH, {file.input(f32({2, 4}))});
  const StreamExplanation stream =
      explain_on_gpu(file, file.add(RESHAPE, {x, file.input(i32({1}))}, f32({8})));
  ASSERT_TRUE(stream.delegate_failure.has_value());
  EXPECT_EQ(stream.delegate_failure->cause, "dynamic_tensor");
  EXPECT_EQ(stream.delegate_failure->node, 1);
  EXPECT_EQ(stream.suggestions.at(0).overrides.at(0).value, "[]");
}

}  // namespace
}  // namespace nnemu::test
