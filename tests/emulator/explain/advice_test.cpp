#include <sstream>

#include "tests/emulator/explain/scenarios.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using Kind = Suggestion::Kind;
using testing::HasSubstr;

TEST(Advice, PromisesNoStartUpTimeThatTheDeviceDoesNotState) {
  const std::string unstated = "devices.npu.latency.prepare_from_cache=null";
  EXPECT_EQ(std::ranges::count(explain_chain().suggestions, Kind::kCache, &Suggestion::kind), 1);
  EXPECT_EQ(std::ranges::count(explain_chain({unstated}).suggestions, Kind::kCache, &Suggestion::kind), 0);
  EXPECT_EQ(explain_chain({unstated, "workload.app.cache=true", "workload.app.restart_every=50"})
                .current.next_start_up,
            std::nullopt);
}

// Adds devices that are as slow as the NPU, and then one with no dispatch time.
std::vector<std::string> with_more_devices(int count, const std::string& access) {
  std::vector<std::string> assignments = {"workload.app.count=3"};
  // Only a stream that calls a framework can reach a direct device.
  if (access == "direct") assignments.emplace_back("workload.app.delegates=[nnapi]");
  for (int at = 1; at <= count; ++at) {
    assignments.push_back("devices.+={name: d" + std::to_string(at) + ", access: " + access +
                          ", latency: {dispatch: " + (at == count ? "0ms" : "2ms") + "}}");
  }
  return assignments;
}

TEST(Advice, FindsTheBestOfManyDevicesWithoutMoreTrials) {
  for (const std::string access : {"nnapi", "direct"}) {
    const auto trials_with = [&](int count) {
      std::uint64_t trials = 0;
      const Explanation explanation = explain(source_with(kChain, with_more_devices(count, access)),
                                              {.progress = [&](std::uint64_t done) { trials = done; }});
      EXPECT_THAT(explanation.streams.at(0).suggestions.at(0).change, HasSubstr("d" + std::to_string(count)));
      return trials;
    };
    EXPECT_LE(trials_with(100), trials_with(10)) << access;
  }
}

TEST(Advice, LiftsAnInheritedPatternByReplacingTheList) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.supports={replace_except: [TANH, ADD], except: [MUL]}"});
  const Suggestion& change = suggestion_of(stream, Kind::kSupport);
  EXPECT_EQ(to_arguments(change.overrides), "--set 'devices.npu.supports.replace_except=[ADD]'");
  EXPECT_EQ(change.trial.steps, 1);
}

TEST(Advice, RanksSupportAloneAndTogetherByGain) {
  const StreamExplanation stream = explain_chain({"devices.npu.supports.operations=[RELU]"});
  EXPECT_EQ(stream.current.latency.mean, 8300us);
  ASSERT_GE(stream.suggestions.size(), 3);
  EXPECT_EQ(stream.suggestions[0].change, "If npu supported TANH and ABS");
  EXPECT_EQ(stream.suggestions[0].after, 2500us);
  EXPECT_EQ(to_arguments(stream.suggestions[1].overrides), "--set 'workload.app.devices=[nnapi-reference]'");
  EXPECT_EQ(to_arguments(stream.suggestions[2].overrides), "--set 'devices.npu.supports.also=[TANH]'");
  EXPECT_EQ(stream.suggestions[2].gain(), 2900us);
  EXPECT_EQ(stream.headroom.value().after, 5ms);
}

TEST(Advice, AsksForNoSupportThatGainsNothing) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.supports.operations=[RELU]", "cpu.latency.operations.ABS=100us",
                     "models.chain.operations.4.op=ABS"});
  EXPECT_EQ(stream.suggestions.at(0).change, "If npu supported TANH");
}

TEST(Advice, SaysWhenItAssumesASpeedForATypeThatTheDeviceLacks) {
  const Suggestion change =
      explain_chain({"devices.npu.supports.except=[{type: [float32, int32]}]"}).suggestions.at(0);
  EXPECT_EQ(to_arguments(change.overrides), "--set 'devices.npu.supports.except=[{type: int32}]'");
  EXPECT_TRUE(change.speculative);
  EXPECT_THAT(change.caution, HasSubstr("as fast in float32"));
}

TEST(Advice, LiftsEveryRuleInAnOperationsWayAndKeepsTheOthers) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.supports={operations: [RELU], also: TANH, except: [{rank: '> 4'}, ABS]}",
                     "devices.npu.feature_level=2"});
  EXPECT_EQ(
      to_arguments(stream.suggestions.at(0).overrides),
      "--set 'devices.npu.supports.also=[TANH, ABS]' --set 'devices.npu.supports.except=[{rank: \"> 4\"}]' "
      "--set devices.npu.feature_level=3");
  EXPECT_EQ(stream.suggestions[0].trial.steps, 1);
}

TEST(Advice, FindsTheDeviceThatUnderstatesItsPerformance) {
  const StreamExplanation stream =
      explain_chain({"devices.1={name: modest, performance: 0.9, latency: {compute: 1 TFLOPS}}"});
  EXPECT_EQ(to_arguments(stream.suggestions.at(0).overrides), "--set 'workload.app.devices=[modest]'");
  EXPECT_EQ(stream.placement.exclusions.at(0).device, "modest");
}

TEST(Advice, DoesNotTakeAQuickFailureForAGain) {
  const StreamExplanation stream =
      explain_chain({"faults=[{device: npu, call: execute, fail: GENERAL_FAILURE}]"});
  for (const Suggestion& change : stream.suggestions) EXPECT_EQ(change.trial.failed, 0) << change.change;
  EXPECT_FALSE(stream.suggestions.empty());
}

TEST(Advice, SaysIfFloat16MakesValuesWrong) {
  const auto relaxing = [](const std::string& input) {
    return explain_chain({"models.chain.operations=[{op: RELU, inputs: [x], outputs: [y]}]",
                          "workload.app.inputs=[" + input + "]",
                          "devices.npu.latency={burst_dispatch: 0ms, dispatch: 100us, compute: {default: 1 "
                          "MFLOPS, relaxed: 10 MFLOPS}}",
                          "devices.npu.numerics={float: float16, only_if_relaxed: true}"});
  };
  const StreamExplanation safe = relaxing("1");
  EXPECT_EQ(suggestion_of(safe, Kind::kRelaxed).caution, "");
  EXPECT_EQ(to_arguments(safe.suggestions.at(0).overrides),
            "--set workload.app.relaxed=true --set workload.app.mode=burst");

  const StreamExplanation overflowing = relaxing("100000");
  EXPECT_EQ(overflowing.suggestions.at(0).kind, Kind::kBurst);
  EXPECT_EQ(suggestion_of(overflowing, Kind::kRelaxed).caution, "100 of 100 results are then wrong");
}

TEST(Advice, PutsStartUpFirstOnlyIfItOutweighsTheExecutions) {
  const StreamExplanation slow_start = explain_chain({"devices.npu.latency.prepare=5s"});
  EXPECT_EQ(slow_start.suggestions.at(0).kind, Kind::kCache);
  EXPECT_EQ(slow_start.suggestions[0].after, 1ms);
  EXPECT_EQ(slow_start.suggestions.at(1).goal, Suggestion::Goal::kFirstResult);
  EXPECT_EQ(slow_start.suggestions[1].caution, "each execution then takes 5.00 ms");
  EXPECT_EQ(explain_chain({"devices.npu.latency.burst_dispatch=1.8ms"}).suggestions.at(0).kind, Kind::kBurst);
  EXPECT_THAT(explain_chain({"devices.npu.caching=off"}).suggestions, testing::IsEmpty());
}

// The NPU is faster for each execution, but requests queue up while it compiles during the first one.
TEST(Advice, CountsASlowerCpuThatAvoidsQueueingAsAGainInLatency) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.latency.prepare=400ms", "devices.npu.latency.compile_at=first_execution",
                     "workload.app.every=20ms", "workload.app.deadline=4ms"});
  const Suggestion& cpu_alone = suggestion_of(stream, Kind::kDevices);
  EXPECT_EQ(cpu_alone.goal, Suggestion::Goal::kMeanLatency);
  EXPECT_EQ(cpu_alone.after, 5ms);
  EXPECT_EQ(cpu_alone.caution, "100 of 100 executions are then late");
  EXPECT_THAT(stream.notes, testing::Not(testing::Contains(testing::HasSubstr("another list of devices"))));
}

TEST(Advice, DoesNotDenyAGainThatItListsUnderTheFirstResult) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.latency.prepare=5s", "devices.npu.latency.compile_at=first_execution"});
  EXPECT_EQ(suggestion_of(stream, Kind::kDevices).goal, Suggestion::Goal::kFirstResult);
  EXPECT_THAT(stream.notes, testing::Not(testing::Contains(testing::HasSubstr("another list of devices"))));
}

TEST(Advice, DistinguishesAChosenCpuFromASilentFallback) {
  EXPECT_THAT(explain_chain({"workload.app.devices=[cpu]"}).diagnosis,
              testing::HasSubstr("names only the CPU"));
  EXPECT_THAT(explain_chain({"devices.npu.performance=2"}).diagnosis, testing::HasSubstr("is not told"));
}

TEST(Advice, SaysWhatWouldMakeAFailedCompilationRun) {
  const StreamExplanation stream =
      explain_chain({"devices.npu.supports.except=[TANH]", "workload.app.devices=[npu]"});
  EXPECT_EQ(stream.current.failed, 100);
  EXPECT_EQ(stream.cpu_alone.latency.mean, 5ms);
  EXPECT_THAT(stream.placement.exclusions.at(0).operations, testing::ElementsAre(1));
  std::vector<std::string> fixes;
  for (const Suggestion& change : stream.suggestions)
    fixes.push_back(change.change + ": " + describe_gain(change));
  EXPECT_THAT(fixes,
              testing::ElementsAre("If npu supported TANH: it then succeeds, in 2.50 ms",
                                   "Use only the CPU: it then succeeds, in 5.00 ms",
                                   "Let the runtime choose the devices: it then succeeds, in 5.40 ms"));
}

TEST(Advice, PutsRightResultsBeforeSpeed) {
  const StreamExplanation stream = explain_chain(
      {"faults=[{device: npu, call: execute, corrupt: nan}]", "devices.npu.latency.burst_dispatch=0ms"});
  EXPECT_THAT(stream.verdict, HasSubstr("100 of 100"));
  EXPECT_EQ(describe_gain(stream.suggestions.at(0)), "it then succeeds, in 5.00 ms");
  EXPECT_EQ(stream.suggestions.at(1).kind, Kind::kBurst);
}

TEST(Advice, WarnsIfAnotherStreamSlowsDown) {
  const StreamExplanation stream = explain_chain(
      {"devices.npu.latency.dispatch=20ms", "workload.1={name: other, devices: [cpu], count: 100}"});
  EXPECT_THAT(suggestion_of(stream, Kind::kDevices).caution, HasSubstr("other then slows down from 5.00 ms"));
}

TEST(Advice, ReachesEntriesHoweverTheyAreWritten) {
  for (const char* workload :
       {"{count: 9}", "[{count: 9}]", "[{name: 'a.b=[c]', count: 9}, {name: '0', start: 9s}]"}) {
    const StreamExplanation stream =
        explain_chain({std::string("workload=") + workload, "devices.npu.latency.dispatch=20ms",
                       "devices.0.name=\"it's, odd\""});
    EXPECT_EQ(stream.suggestions.at(0).after, 5ms) << workload;
  }
}

TEST(Advice, IsTheSameOnAnyNumberOfThreads) {
  const auto json_on = [](unsigned threads) {
    std::ostringstream out;
    write_json(explain(source_with(kChain, {"devices.npu.supports.operations=[RELU]",
                                            "devices.npu.latency.dispatch={exponential: {mean: 1ms}}"}),
                       {.threads = threads}),
               out);
    return out.str();
  };
  EXPECT_EQ(json_on(1), json_on(5));
}

TEST(ExplainDrawbacks, OneDroppedFrameIsSingular) {
  const Explanation explanation = explain(source_with(R"(
cpu: {latency: {operations: {ADD: 5ms}}}
devices: [{name: npu, latency: {operations: {ADD: 1ms}}}]
faults: [{hang: forever, nth: 3}]
models: {m: {inputs: {x: {type: float32, shape: [4]}}, operations: [{op: ADD, inputs: [x, x, 0], outputs: y}], outputs: y}}
workload: [{name: app, every: 4ms, count: 10, stages: [{model: m}]}]
)"));
  EXPECT_EQ(explanation.streams.at(0).stages.at(0).suggestions.at(0).caution, "1 frame is then dropped");
}

}  // namespace
}  // namespace nnemu::test
