#include "tests/emulator/explain/scenarios.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Explain, NamesTheDriverThatGaveNoAnswerUnderEitherPartitioner) {
  for (const std::string partitioner : {"android", "fastest"}) {
    for (const std::string call : {"connect", "supported_operations"}) {
      const StreamExplanation stream = explain_chain(
          {"runtime.partitioner=" + partitioner, "faults=[{call: " + call + ", fail: GENERAL_FAILURE}]"});
      EXPECT_THAT(stream.placement.exclusions,
                  ElementsAre(testing::Field(&Exclusion::rule, Exclusion::Rule::kNoAnswer)))
          << partitioner << call;
    }
  }
}

TEST(Explain, TimesOnlyTheStepsOfExecutionsThatReturnedAResult) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.supports.except=[TANH]", "workload.app.devices=[npu, cpu]",
                     "faults=[{every: 8, fail: GENERAL_FAILURE}]"});
  ASSERT_EQ(stream.current.failed, 25);
  for (const PlacedStep& step : stream.placement.steps) EXPECT_EQ(step.runs, 1);
}

TEST(Explain, SplitsEachStepsTimeAndComparesTheSumWithTheCpu) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.supports.except=[TANH]", "devices.npu.latency.transfer=10 MB/s"});
  const std::vector<PlacedStep>& steps = stream.placement.steps;
  ASSERT_EQ(steps.size(), 3);
  EXPECT_EQ(steps[1].device, "nnapi-reference");
  EXPECT_EQ(sum_of(steps[1].time), 1ms);
  EXPECT_EQ(steps[2].time.dispatch, 2ms);
  EXPECT_EQ(steps[2].time.transfer, 200us);
  EXPECT_EQ(steps[2].time.compute, 300us);
  EXPECT_EQ(stream.verdict, "16% slower than the CPU: 5.80 ms against 5.00 ms.");
  EXPECT_DOUBLE_EQ(stream.overhead_share, 4.4 / 5.8);
  EXPECT_EQ(stream.runs_to_repay, std::nullopt);

  const PlacedOperation& tanh = stream.placement.operations.at(1);
  EXPECT_EQ(tanh.step, 1);
  EXPECT_EQ(tanh.time, 1ms);
  EXPECT_THAT(tanh.reads_from, ElementsAre(0));
  EXPECT_THAT(tanh.reason, HasSubstr("not on npu"));
  EXPECT_EQ(stream.placement.operations.at(2).reason, "");
}

TEST(Explain, CountsTheExecutionsUntilCompilingPaysOff) {
  for (const std::string moment : {"prepare", "first_execution"}) {
    const StreamExplanation stream =
        explain_chain({"devices.npu.latency.prepare=101ms", "devices.npu.latency.compile_at=" + moment});
    EXPECT_EQ(stream.current.first_result, 103500us);
    EXPECT_EQ(stream.runs_to_repay, 41);  // Each execution saves 2.5 ms.
    EXPECT_THAT(stream.verdict, HasSubstr("2.50 ms against 5.00 ms"));
  }
}

TEST(Explain, FindsTheSizeAtWhichASmallModelBreaksEven) {
  const auto with_rates = [](double scale) {
    return explain_chain(
        {"cpu.latency={compute: " + std::to_string(10 / scale) + " MFLOPS}",
         "devices.npu.latency={dispatch: 2ms, compute: " + std::to_string(100 / scale) + " MFLOPS}"});
  };
  const StreamExplanation larger = with_rates(with_rates(1).break_even_work.value());
  EXPECT_NEAR(share_of(larger.current.latency.mean, larger.cpu_alone.latency.mean), 1, 0.01);
}

TEST(Explain, NamesTheRuleBehindEachExclusionWithItsValueAndLimit) {
  using enum Exclusion::Rule;
  const struct {
    std::string assignment;
    Exclusion::Rule rule;
    std::size_t operations;
    std::string reason;
  } cases[] = {
      {"devices.npu.supports.operations=[RELU, ABS]", kOperations, 1, "TANH is not in supports.operations"},
      {"devices.npu.supports.except=[{operation: RELU, bytes: '> 900 B'}]", kExcept, 3, "1000 B (> 900 B)"},
      {"devices.npu.feature_level=2", kFeatureLevel, 1, "needs feature level 3, and npu has 2"},
      {"devices.npu.performance={float32: 1.5}", kReportedPerformance, 5,
       "float32 is 1.5, and that of nnapi-reference is 1"},
      {"devices.npu.performance=1", kReportedPerformance, 5, "wins the tie"},
      {"workload.app.devices=[cpu]", kNotListed, 5, "not among the stream's devices"},
      {"faults=[{device: npu, call: supported_operations, fail: GENERAL_FAILURE}]", kNoAnswer, 5,
       "GENERAL_FAILURE"},
      {"faults=[{device: npu, call: prepare, fail: GENERAL_FAILURE}]", kCompileFailure, 5, "prepare on npu"},
      {"runtime.partitioning=off", kPartitioningOff, 5, "partitioning is off"},
  };
  for (const auto& expected : cases) {
    SCOPED_TRACE(expected.assignment);
    const std::vector<Exclusion> exclusions = explain_chain({expected.assignment}).placement.exclusions;
    ASSERT_EQ(exclusions.size(), 1);
    EXPECT_EQ(exclusions[0].rule, expected.rule);
    EXPECT_EQ(exclusions[0].operations.size(), expected.operations);
    EXPECT_THAT(exclusions[0].reason, HasSubstr(expected.reason));
  }
}

TEST(Explain, KeepsFallbacksApartFromThePlansSteps) {
  const StreamExplanation stream =
      explain_chain({"faults=[{device: npu, call: execute, every: 2, fail: GENERAL_FAILURE}]"});
  EXPECT_EQ(stream.fallback_time, 2500us);
  EXPECT_EQ(sum_of(stream.placement.steps.at(0).time) + stream.fallback_time, sum_of(stream.current.time));
  EXPECT_THAT(stream.diagnosis, HasSubstr("to fallbacks"));
}

TEST(Explain, RecognisesStepsThatComeFromACache) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.supports.except=[TANH, ABS]", "workload.app.cache=true",
                     "workload.app.restart_every=10"});
  EXPECT_EQ(stream.current.next_start_up, 3ms);
  EXPECT_EQ(stream.fallback_time, 0ms);
  ASSERT_EQ(stream.placement.steps.size(), 5);
  for (const PlacedStep& step : stream.placement.steps) EXPECT_EQ(step.runs, 1);
}

TEST(Explain, CountsTheIterationsOfALoop) {
  const StreamExplanation stream = explain(source_with(R"(
devices: [{name: npu, supports: {operations: [ADD]}, latency: {dispatch: 1ms}}]
x-counter: &counter {i: {type: float32, shape: [1]}}
models:
  below_seven:
    inputs: *counter
    constants: {limit: {type: float32, shape: [1], values: 7}}
    operations: [{op: LESS, inputs: [i, limit], outputs: [go]}]
    outputs: [go]
  add_one:
    inputs: *counter
    constants: {one: {type: float32, shape: [1], values: 1}}
    operations: [{op: ADD, inputs: [i, one, 0], outputs: [next]}]
    outputs: [next]
  loop:
    inputs: *counter
    operations: [{op: WHILE, inputs: [below_seven, add_one, i], outputs: [last]}]
    outputs: [last]
workload: [{model: loop, inputs: [[0]], count: 3}]
)"))
                                       .streams.at(0);
  const std::vector<PlacedStep>& steps = stream.placement.steps;
  ASSERT_EQ(steps.size(), 3);
  EXPECT_EQ(steps[0].device, kInterpreterName);
  EXPECT_EQ(steps[1].runs, 8);
  EXPECT_EQ(steps[2].time.dispatch, 7ms);
  const Suggestion& whole_loop = suggestion_of(stream, Suggestion::Kind::kSupport);
  EXPECT_EQ(whole_loop.change, "If npu supported LESS and WHILE");
  EXPECT_EQ(whole_loop.trial.time.dispatch, 1ms);
}

TEST(Explain, ComparesWithTheCpuWithoutQueueingTime) {
  const StreamExplanation stream = explain_chain({"workload.app.every=3ms"});
  EXPECT_EQ(stream.verdict, "2.0 times faster than the CPU: 2.50 ms against 5.00 ms, not counting waiting.");
  EXPECT_THAT(stream.notes, Contains(HasSubstr("CPU cannot keep up with a request every 3.00 ms")));
}

TEST(Explain, NamesTheCallThatHangs) {
  EXPECT_THAT(explain_chain({"faults=[{nth: 3, hang: forever}]"}).notes,
              Contains(HasSubstr("execution 3 of app waits on execute of npu")));
}

TEST(Explain, FitsAFragmentedModelOnAScreen) {
  const std::string text = summarize(explain(source_with(R"(
devices: [{name: npu, profile: edge-npu, supports: {except: [DEPTHWISE_CONV_2D, ADD]}}]
models: {net: {builtin: mobilenet_v2, size: 32, width: 0.25, type: quant8_asymm}}
workload: [{count: 3}]
)")));
  EXPECT_THAT(text, HasSubstr("17 DEPTHWISE_CONV_2D"));
  EXPECT_LE(std::ranges::count(text, '\n'), 50) << text;
}

}  // namespace
}  // namespace nnemu::test
