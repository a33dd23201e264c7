#include "emulator/report/recorder.h"
#include "tests/emulator/explain/scenarios.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

struct FieldCase {
  const char* scenario;
  const char* stream;
  Suggestion::Kind fix;
};

StreamReport run_stream(const ScenarioSource& source, std::string_view name) {
  const Report report = record_run(load_scenario(source));
  return *std::ranges::find(report.streams, name, &StreamReport::name);
}

// Returns the goal's value from the report alone, as a user would check it.
Duration reported(const StreamReport& stream, Suggestion::Goal goal) {
  if (goal == Suggestion::Goal::kFirstResult) return stream.first_result.value();
  if (goal != Suggestion::Goal::kNextStartUp) return stream.latency.mean;
  const Duration in_executions = stream.time.compile * stream.executions;
  return stream.compiling.count > 1 ? stream.compiling.later_mean : stream.compiling.first + in_executions;
}

class FieldAdvice : public testing::TestWithParam<FieldCase> {};

TEST_P(FieldAdvice, TheFirstSuggestionGivesTheGainThatItPredicts) {
  const auto& [scenario, name, fix] = GetParam();
  ScenarioSource source = ScenarioSource::from_file(source_folder() / "scenarios/field" / scenario);
  const Suggestion first = explain(source, {.streams = {name}}).streams.at(0).suggestions.at(0);
  EXPECT_EQ(first.kind, fix) << first.change;
  EXPECT_LT(first.after, first.before / 2);

  const StreamReport before = run_stream(source, name);
  source.overrides = first.overrides;
  const StreamReport after = run_stream(source, name);
  // The report rounds the mean compilation time of an execution to a nanosecond.
  EXPECT_NEAR(reported(before, first.goal).count(), first.before.count(), before.executions);
  EXPECT_EQ(reported(after, first.goal), first.after);
  EXPECT_EQ(after.latency.mean, first.trial.latency.mean);
  EXPECT_EQ(after.ok, after.executions);
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, FieldAdvice,
    testing::Values(FieldCase{"01-fragmented-graph.yaml", "accelerated", Suggestion::Kind::kSupport},
                    FieldCase{"02-conditional-support.yaml", "320px", Suggestion::Kind::kSupport},
                    FieldCase{"03-model-too-small.yaml", "accelerated", Suggestion::Kind::kDevices},
                    FieldCase{"04-silently-on-the-cpu.yaml", "automatic", Suggestion::Kind::kDevices},
                    FieldCase{"05-slow-start.yaml", "accelerated", Suggestion::Kind::kCache}),
    [](const auto& test) { return std::string(test.param.scenario, 2); });

}  // namespace
}  // namespace nnemu::test
