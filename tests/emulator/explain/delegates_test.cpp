#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "emulator/report/recorder.h"
#include "tests/emulator/explain/scenarios.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using Kind = Suggestion::Kind;
using Rule = Exclusion::Rule;
using testing::ElementsAre;

// Turns the chain into a TFLite app whose NPU is a direct device. The nodes are RELU, TANH, RELU, ABS and
// RELU.
std::vector<std::string> on_direct_npu(std::vector<std::string> assignments) {
  assignments.insert(assignments.begin(), "devices.npu.access=direct");
  return assignments;
}

std::string best_of(const StreamExplanation& stream, Kind kind) {
  const Override& change = suggestion_of(stream, kind).overrides.at(0);
  return change.key + "=" + change.value;
}

TEST(ExplainDelegates, GivesTheRecordedReasonForEachNodeOnTheCpu) {
  const struct {
    std::vector<std::string> assignments;
    std::string delegate;
    Rule rule;
    std::vector<std::uint32_t> nodes;
  } cases[] = {
      {on_direct_npu({"devices.npu.supports.operations=[RELU, ABS]"}), "npu", Rule::kOperations, {1}},
      {on_direct_npu({"devices.npu.supports.except=[ABS]"}), "npu", Rule::kExcept, {3}},
      {on_direct_npu({"devices.npu.supports.except=[TANH]",
                      "workload.app.delegates=[{device: npu, max_partitions: 1}]"}),
       "npu",
       Rule::kMaxPartitions,
       {0}},
      {on_direct_npu(
           {"devices.npu.supports.except=[TANH]", "workload.app.delegates=[{device: npu, min_nodes: 2}]"}),
       "npu",
       Rule::kMinNodes,
       {0}},
      {{"workload.app.framework=tflite", "devices.npu.supports.except=[TANH]"}, "nnapi", Rule::kDriver, {1}},
      {{"workload.app.framework=tflite", "devices.npu.feature_level=2"}, "nnapi", Rule::kFeatureLevel, {3}},
  };
  for (const auto& expected : cases) {
    SCOPED_TRACE(expected.assignments.back());
    const PlacementReport placement = explain_chain(expected.assignments).placement;
    const auto found = std::ranges::find(placement.exclusions, expected.rule, &Exclusion::rule);
    ASSERT_NE(found, placement.exclusions.end());
    EXPECT_EQ(found->device, expected.delegate);
    std::vector<std::uint32_t> nodes;
    for (const std::size_t at : found->operations) nodes.push_back(placement.operations[at].number);
    EXPECT_EQ(nodes, expected.nodes);
  }
}

TEST(ExplainDelegates, TimesEachPartitionAndComparesWithTheFrameworksOwnKernels) {
  const StreamExplanation stream = explain_chain(
      on_direct_npu({"devices.npu.supports.except=[TANH]",
                     "cpu.framework_latency.operations={RELU: 500us, TANH: 500us, ABS: 500us}"}));
  EXPECT_EQ(stream.cpu_alone.latency.mean, 2500us);
  std::vector<Duration> times;
  for (const PlacedStep& step : stream.placement.steps) times.push_back(sum_of(step.time));
  EXPECT_THAT(times, ElementsAre(2100us, 500us, 2300us));
  EXPECT_EQ(stream.fallback_time, 0ms);
  EXPECT_EQ(best_of(stream, Kind::kDelegates), "workload.app.delegates=[]");
}

TEST(ExplainDelegates, TightensAndLoosensPartitionLimits) {
  const StreamExplanation fragmented = explain_chain(on_direct_npu({"devices.npu.supports.except=[TANH]"}));
  EXPECT_EQ(best_of(fragmented, Kind::kPartitionLimits),
            "workload.app.delegates=[{device: npu, max_partitions: 1}]");
  EXPECT_EQ(suggestion_of(fragmented, Kind::kPartitionLimits).after, 4300us);

  for (const std::string limit : {"max_partitions: 1", "min_nodes: 2"}) {
    const StreamExplanation limited =
        explain_chain(on_direct_npu({"devices.npu.supports.except=[TANH]", "devices.npu.latency.dispatch=0ms",
                                     "workload.app.delegates=[{device: npu, " + limit + "}]"}));
    EXPECT_EQ(suggestion_of(limited, Kind::kPartitionLimits).after, 1400us) << limit;
  }
}

TEST(ExplainDelegates, TriesOtherOrdersAndAccelerators) {
  const std::string fast = "latency: {operations: {RELU: 10us, TANH: 500us, ABS: 10us}}}";
  const StreamExplanation direct = explain_chain(
      on_direct_npu({"devices.npu.latency.dispatch=0ms", "devices.npu.latency.operations.RELU=900us",
                     "devices.1={name: gpu, access: direct, supports: {except: [TANH]}, " + fast}));
  EXPECT_EQ(best_of(direct, Kind::kDelegates), "workload.app.delegates=[gpu, npu]");

  const StreamExplanation nnapi =
      explain_chain({"workload.app.framework=tflite", "devices.1={name: dsp, performance: 0.9, " + fast});
  EXPECT_EQ(best_of(nnapi, Kind::kDelegates), "workload.app.delegates=[{device: nnapi, accelerator: dsp}]");
}

TEST(ExplainDelegates, AddsTheSupportThatADelegateOrADriverLacks) {
  const std::vector<std::vector<std::string>> cases = {
      on_direct_npu({"devices.npu.supports={operations: [RELU, ABS], except: [TANH]}"}),
      {"workload.app.framework=tflite", "devices.npu.supports.except=[TANH]"},
      {"workload.app.framework=tflite", "devices.npu.feature_level=2"}};
  for (const std::vector<std::string>& assignments : cases)
    EXPECT_EQ(suggestion_of(explain_chain(assignments), Kind::kSupport).after, 2500us) << assignments.back();
}

TEST(ExplainDelegates, EverySuggestionKeepsTheFrameworkAndGivesItsPredictedLatency) {
  ScenarioSource source =
      source_with(kChain, {"devices.npu.access=[nnapi, direct]", "devices.npu.latency.burst_dispatch=0ms",
                           "devices.npu.supports.except=[TANH]", "workload.app.framework=tflite"});
  const StreamExplanation stream = explain(source).streams.at(0);
  EXPECT_FALSE(stream.headroom.has_value());
  ASSERT_GE(stream.suggestions.size(), 3);
  for (const Suggestion& change : stream.suggestions) {
    ScenarioSource changed = source;
    std::ranges::copy(change.overrides, std::back_inserter(changed.overrides));
    const Scenario scenario = load_scenario(changed);
    EXPECT_EQ(scenario.workload[0].framework, Framework::kTflite) << change.change;
    EXPECT_EQ(record_run(scenario).streams[0].latency.mean, change.trial.latency.mean) << change.change;
  }
}

TEST(ExplainDelegates, NamesTheNodeAtWhichTheInterpreterFails) {
  const StreamExplanation stream = explain_chain(
      on_direct_npu({"devices.npu.supports.except=[TANH]",
                     "faults=[{device: npu, call: prepare, matching: ABS, fail: GENERAL_FAILURE}]"}));
  ASSERT_TRUE(stream.delegate_failure.has_value());
  EXPECT_EQ(stream.delegate_failure->delegate, "npu");
  EXPECT_EQ(stream.delegate_failure->node, 2);
  EXPECT_EQ(stream.diagnosis, stream.delegate_failure->remedy);
  EXPECT_EQ(best_of(stream, Kind::kDelegates), "workload.app.delegates=[]");
  EXPECT_EQ(suggestion_of(stream, Kind::kDelegates).goal, Suggestion::Goal::kResults);
}

TEST(ExplainDelegates, DoesNotOfferADirectDeviceToAStreamThatCallsNnapi) {
  const StreamExplanation stream =
      explain_chain({"devices.1={name: gpu, access: direct, latency: {compute: 1 TFLOPS}}",
                     "devices.npu.latency.dispatch=20ms"});
  EXPECT_EQ(best_of(stream, Kind::kDevices), "workload.app.devices=[nnapi-reference]");
}

TEST(ExplainDelegates, ANoteThatQuotesARemedyEndsWithOneFullStop) {
  const StreamExplanation stream =
      explain_chain(on_direct_npu({"faults=[{call: prepare, fail: GENERAL_FAILURE}]"}));
  EXPECT_THAT(stream.notes, testing::Contains(testing::EndsWith("to go on without npu.")));
}

}  // namespace
}  // namespace nnemu::test
