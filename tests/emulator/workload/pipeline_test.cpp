#include <gmock/gmock.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/explore/trial/invariants.h"
#include "emulator/base/random.h"
#include "emulator/report/recorder.h"
#include "runtime/core/format.h"
#include "tests/support/rig.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// `det` takes 10 ms on the GPU and 4 ms on the NPU, and `lmk` takes 3 ms and 6 ms.
const std::string kCameraPhone = R"(
cpu: {slots: 2, power: {active: 2 W, idle: 0 W}, latency: {operations: {RELU: 50ms, TANH: 50ms}}}
devices:
  - {name: gpu, latency: {operations: {RELU: 10ms, TANH: 3ms}}, power: {active: 3 W, idle: 0 W}}
  - {name: npu, latency: {operations: {RELU: 4ms, TANH: 6ms}}, power: {active: 1 W, idle: 0 W}}
models:
  det: {inputs: {x: {type: float32, shape: [64]}}, operations: [{op: RELU, inputs: [x], outputs: [y]}], outputs: [y]}
  lmk: {inputs: {x: {type: float32, shape: [64]}}, operations: [{op: TANH, inputs: [x], outputs: [y]}], outputs: [y]}
)";
const std::string kDetect = "{name: detect, model: det, devices: [gpu]}";

std::string camera_yaml(const std::string& keys, const std::string& stages, const std::string& more = "") {
  return fmt::format("{}{}\nworkload: [{{name: camera, {}, stages: [{}]}}]", kCameraPhone, more, keys,
                     stages);
}

// Every run of these tests must also keep the invariants that `explore` checks.
Report checked_run(const std::string& yaml) {
  const Scenario scenario = scenario_of(yaml);
  Recorder recorder(scenario);
  explore::Invariants invariants(scenario);
  run_scenario(scenario, {.readers = {&recorder, &invariants}});
  for (const explore::Symptom& violation : invariants.violations())
    ADD_FAILURE() << violation.name << ": " << violation.detail << "\n" << yaml;
  return recorder.report();
}

StreamReport camera(const std::string& keys, const std::string& stages, const std::string& more = "") {
  return checked_run(camera_yaml(keys, stages, more)).streams.front();
}

TEST(Pipeline, TheCriticalPathGoesThroughTheSlowerBranch) {
  const StreamReport stream =
      camera("every: 25fps, duration: 4s", "{name: resize, cpu: 2ms}, " + kDetect + R"(,
      {model: lmk, devices: [npu], after: resize}, {name: draw, cpu: 1ms, after: [detect, lmk]})");
  EXPECT_EQ(stream.ok, 100U);
  EXPECT_EQ(stream.latency.mean, 13ms);
  EXPECT_EQ(stream.time.compute, 13ms);
  std::vector<Duration> critical;
  critical.reserve(stream.stages.size());
  for (const StreamReport& stage : stream.stages) critical.push_back(stage.share->critical);
  EXPECT_THAT(critical, ElementsAre(2ms, 10ms, 0ms, 1ms));
  EXPECT_EQ(stream.bottleneck->stage, "detect");
  EXPECT_EQ(stream.bottleneck->device, "gpu");
  EXPECT_DOUBLE_EQ(stream.bottleneck->device_load, 0.25);
  EXPECT_EQ(stream.fps, 25);
  EXPECT_EQ(stream.min_fps, 25);
  EXPECT_NEAR(*stream.energy_per_frame_joules, 0.003 * 1 + 0.010 * 3 + 0.006 * 1, 1e-9);
}

TEST(Pipeline, ARateGivesTheExactNumberOfFrames) {
  for (const auto& [keys, count] : {std::tuple("every: 30fps, duration: 10 min", 18'000U),
                                    {"every: 29.97 FPS, duration: 100s", 2'997U},
                                    {"every: 40ms, duration: 41ms", 2U},
                                    {"arrivals: [1ms, 1ms, 5ms]", 3U}})
    EXPECT_EQ(scenario_of(camera_yaml(keys, kDetect)).workload.front().count, count) << keys;
}

TEST(Pipeline, TheNewestFrameReplacesTheOneThatWaits) {
  // Frames arrive at 0, 4, ... 20 ms. Those of 0, 8 and 20 ms run, and end at 10, 20 and 30 ms.
  const StreamReport stream = camera("every: 4ms, count: 6", kDetect);
  EXPECT_EQ(std::tuple(stream.executions, stream.ok, stream.dropped), std::tuple(6U, 3U, 3U));
  EXPECT_EQ(stream.latency.max, 12ms);
  EXPECT_EQ(stream.fps, 100);
  EXPECT_EQ(camera("every: 4ms, count: 6, drop: never", kDetect).latency.max, 40ms);
}

TEST(Pipeline, FramesInFlightOverlap) {
  const std::string stages = kDetect + ", {name: draw, cpu: 3ms}";
  EXPECT_GT(camera("every: 10.5ms, count: 50", stages).dropped, 0U);
  EXPECT_EQ(camera("every: 10.5ms, count: 50, max_in_flight: 2", stages).latency.max, 13ms);
  EXPECT_EQ(camera("count: 2, max_in_flight: 2", "{name: a, cpu: 5ms}").latency.max, 5ms);
  EXPECT_EQ(camera("count: 2, max_in_flight: 2", "{name: a, cpu: 5ms, max_in_flight: 1}").latency.max, 10ms);
}

TEST(Pipeline, StagesRepeatAndSkipFrames) {
  const StreamReport stream = camera("count: 400", R"({name: a, cpu: 1ms, every_nth: 5},
      {name: b, cpu: 1ms, repeat: {uniform: {min: 0, max: 4}}}, {name: c, cpu: 1ms, repeat: {same_as: b}},
      {name: d, cpu: 1ms, probability: 25%})");
  EXPECT_EQ(stream.stages[0].executions, 80U);
  EXPECT_NEAR(static_cast<double>(stream.stages[1].executions), 800, 100);
  EXPECT_EQ(stream.stages[2].executions, stream.stages[1].executions);
  EXPECT_NEAR(static_cast<double>(stream.stages[3].executions), 100, 30);
}

TEST(Pipeline, AFrameHasTheWorstOutcomeOfItsStages) {
  const std::string stages = kDetect + ", {name: draw, cpu: 1ms}";
  const auto fault = [](const std::string& effect) {
    return "faults: [{device: gpu, call: execute, nth: 2, " + effect + "}]";
  };
  const StreamReport failed = camera("count: 3", stages, fault("fail: GENERAL_FAILURE"));
  EXPECT_EQ(std::tuple(failed.failed, failed.stages[0].failed, failed.stages[1].executions),
            std::tuple(1U, 1U, 2U));
  const StreamReport retried =
      camera("count: 3, on_error: {retry: 1}", stages, fault("fail: GENERAL_FAILURE"));
  EXPECT_EQ(std::tuple(retried.ok, retried.retries), std::tuple(3U, 1U));
  EXPECT_EQ(camera("count: 3", stages, fault("corrupt: noise")).wrong, 1U);
  EXPECT_EQ(camera("count: 3, tolerance: {absolute: 1e9}", stages, fault("corrupt: zeros")).wrong, 0U);
  EXPECT_EQ(camera("count: 3", stages, fault("hang: forever")).stuck, 2U);
  EXPECT_EQ(camera("duration: 1s", stages, fault("hang: forever")).stuck, 1U);
}

TEST(Pipeline, APlainStreamHasDurationArrivalsAndDrop) {
  const auto streams = [](const std::string& keys) {
    return checked_run(kCameraPhone + "workload: [{name: a, model: det, devices: [gpu], " + keys +
                       "}, {name: b, model: lmk, devices: [npu], mode: fenced, after: a}]")
        .streams;
  };
  EXPECT_EQ(streams("duration: 95ms")[1].ok, 10U);
  EXPECT_EQ(streams("arrivals: [5ms, 6ms, 100ms]")[0].latency.max, 19ms);
  EXPECT_EQ(streams("every: 4ms, count: 6, drop: oldest")[1].dropped, 3U);
}

TEST(Pipeline, ALanguageModelReportsItsTokens) {
  const Report report = checked_run(camera_yaml(
      "count: 2, expect: {first_token: 17ms, tokens_per_second: 170}",
      "{name: llm, devices: [npu], prefill: {model: det, devices: [gpu]}, decode: lmk, tokens: 20}"));
  const TokenReport& tokens = *report.streams.front().tokens;
  EXPECT_EQ(tokens.count, 40U);
  EXPECT_EQ(tokens.first_token.mean, 16ms);
  EXPECT_NEAR(tokens.per_second, 1000.0 / 6, 1e-9);
  EXPECT_TRUE(report.expectations[0].held);
  EXPECT_FALSE(report.expectations[1].held);
}

TEST(Pipeline, ABoundOnSomethingUnmeasuredFails) {
  for (const std::string bound : {"min_fps: 1", "first_token: 1s", "tokens_per_second: 1",
                                  "battery_per_hour: 99%", "time_to_throttle: 1ms"}) {
    const Report report = checked_run(camera_yaml("count: 2, expect: {" + bound + "}", kDetect));
    EXPECT_FALSE(report.passed) << bound;
    EXPECT_FALSE(report.expectations.front().actual) << bound;
  }
}

TEST(Pipeline, OnlyALongEnoughRunShowsThatThereIsNoThrottling) {
  const auto passes = [](const std::string& keys) {
    return checked_run(
               "cpu: {slots: 1, heat: {time_constant: 1s, throttle: [{above: 0.5, slowdown: 2}]}}\n"
               "workload: [{stages: [{name: a, cpu: 10ms}], expect: {time_to_throttle: 2s}, " +
               keys + "}]")
        .passed;
  };
  EXPECT_TRUE(passes("every: 100ms, duration: 2s"));
  EXPECT_FALSE(passes("every: 100ms, duration: 1s"));
  EXPECT_FALSE(passes("duration: 3s"));
}

TEST(Pipeline, BadInputGetsItsLine) {
  for (const auto& [line, word] :
       {std::tuple("stages: [{name: a, cpu: 1ms, after: b}, {name: b, cpu: 1ms}]", "itself"),
        {"stages: [{name: a, cpu: 1ms, after: z}]", "'z'"},
        {"stages: [{name: a, cpu: 1ms, model: det}]", "'model'"},
        {"stages: [{name: a, cpu: 1ms}, {name: a, cpu: 1ms}]", "'a'"},
        {"stages: [{name: a, decode: det}]", "'tokens'"},
        {"stages: [{model: det, decode: step, tokens: 1}]", "signatures"},
        {"stages: []", "empty"},
        {"duration: 1s", "'count'"},
        {"arrivals: [2ms, 1ms]", "arrival"}}) {
    try {
      scenario_of(fmt::format("workload:\n  - count: 1\n    {}{}", line, kCameraPhone));
      ADD_FAILURE() << line;
    } catch (const InputError& error) {
      EXPECT_EQ(error.where().line, 3) << line;
      EXPECT_THAT(error.problem(), HasSubstr(word));
    }
  }
}

TEST(Pipeline, ExplainJudgesAStageByTheWholeFrame) {
  const Explanation explanation =
      explain({.text = camera_yaml("every: 25fps, count: 10", "{name: resize, cpu: 2ms}, " + kDetect),
               .file = "test.yaml"});
  const StreamExplanation& pipeline = explanation.streams.front();
  ASSERT_EQ(pipeline.critical_path.size(), 2U);
  EXPECT_EQ(pipeline.critical_path[1].time, 10ms);
  const Suggestion& best = pipeline.stages.at(0).suggestions.at(0);
  EXPECT_EQ(best.overrides.front().key, "workload.camera.stages.detect.devices");
  EXPECT_EQ(std::tuple(best.before, best.after), std::tuple(12ms, 6ms));
}

// Returns up to six stages with random links, work and frames to skip.
std::string random_stages(Random& random) {
  const std::vector<std::string> work = {"cpu: 2ms", "model: det", "model: lmk, devices: [npu]",
                                         "model: det, devices: [gpu], mode: fenced",
                                         "model: lmk, delegates: [nnapi]"};
  const std::vector<std::string> runs = {"repeat: 1", "every_nth: 3", "probability: 0.5",
                                         "repeat: {samples: [0, 1, 3]}"};
  std::string stages;
  const std::uint64_t count = 1 + random() % 6;
  for (std::uint64_t at = 0; at < count; ++at) {
    std::string after;
    for (std::uint64_t earlier = 0; earlier < at; ++earlier)
      after += random.chance(0.4) ? fmt::format("s{}, ", earlier) : "";
    const std::string& does = work[random() % work.size()];
    stages +=
        fmt::format("{{name: s{}, {}, {}, after: [{}]}}, ", at, does, runs[random() % runs.size()], after);
  }
  return stages;
}

TEST(Pipeline, RandomPipelinesAccountForEveryFrame) {
  const std::vector<std::string> schedules = {"every: 7ms, count: 20", "duration: 150ms",
                                              "every: 9ms, count: 20, drop: never, restart_every: 7",
                                              "every: {exponential: {mean: 8ms}}, duration: 150ms"};
  const std::vector<std::string> effects = {"fail: GENERAL_FAILURE", "crash: {restart: 5ms}",
                                            "corrupt: zeros", "hang: forever", "delay: 9ms"};
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed, "pipeline", "");
    const std::string& schedule = schedules[random() % schedules.size()];
    const std::string keys = fmt::format("{}, max_in_flight: {}, on_error: {{retry: {}, recompile: true}}",
                                         schedule, 1 + seed % 3, seed % 2);
    const std::string& effect = effects[random() % effects.size()];
    const std::string fault = fmt::format("faults: [{{device: {}, call: execute, probability: 0.1, {}}}]",
                                          seed % 7 == 0 ? "cpu" : "gpu", effect);
    const StreamReport stream = camera(keys, random_stages(random), fault);
    EXPECT_EQ(stream.ok + stream.wrong + stream.failed + stream.stuck + stream.dropped, stream.executions)
        << seed;
    std::uint64_t counted = 0;
    for (const FrameRatePeriod& period : stream.frame_rate) counted += period.results + period.dropped;
    EXPECT_TRUE(stream.frame_rate.empty() || counted == stream.ok + stream.wrong + stream.dropped) << seed;
    Duration path{};
    for (const StreamReport& stage : stream.stages) path += stage.share->critical;
    EXPECT_LE(path, stream.latency.mean + 6ns) << seed;
  }
}

TEST(Pipeline, ManyInputsAreCheckedAfterACompileTimeFallback) {
  const Report report = checked_run(R"(
devices:
  - {name: gpu, access: direct, supports: {operations: [TANH]}, numerics: {float: float16}}
  - {name: npu}
faults: [{device: npu, call: supported_operations, fail: GENERAL_FAILURE}]
models:
  net:
    inputs: {x: {type: float32, shape: [64]}}
    operations: [{op: TANH, inputs: [x], outputs: [t]}, {op: LOGISTIC, inputs: [t], outputs: [y]}]
    outputs: [y]
workload: [{model: net, delegates: [gpu, nnapi]}])");
  EXPECT_EQ(report.streams.front().fallbacks, 1U);
  EXPECT_GT(report.streams.front().inputs_tried, 1U);
}

}  // namespace
}  // namespace nnemu::test
