#include "emulator/simulation/devices/values/result_cache.h"

#include <gmock/gmock.h>

#include <sstream>

#include "emulator/report/json.h"
#include "emulator/report/recorder.h"
#include "tests/support/logged_run.h"

namespace nnemu::test {
namespace {

std::vector<double> errors_in(const std::string& text, ResultCache* result_cache) {
  EventLog log;
  run_scenario(scenario_from(text), {.readers = {&log}, .result_cache = result_cache});
  std::vector<double> errors;
  for (const ExecutionEnded& ended : log.executions) errors.push_back(ended.error);
  return errors;
}

// The streams have the same name, and therefore the same inputs.
TEST(ResultCache, ChangeNoValueWhateverOtherWorldsLeftThere) {
  ResultCache known;
  for (int round = 0; round < 2; ++round) {
    for (const char* device : {"slots: 1", "numerics: {float: float16}", "supports: {operations: [ADD]}",
                               "numerics: {float: float16, keep_float32: [ADD]}"}) {
      for (const char* faults : {"", "{corrupt: noise, nth: 1}",
                                 "{fail: GENERAL_FAILURE, nth: 1}, {call: copy, corrupt: noise, nth: 2}"}) {
        for (const char* model : {"add", "mul", "pair"}) {
          const std::string text = fmt::format(
              "devices: [{{name: npu, {}}}]\nfaults: [{}]\n"
              "workload: [{{name: app, model: {}, count: 3, memory: device}}]",
              device, faults, model);
          EXPECT_EQ(errors_in(text, &known), errors_in(text, nullptr)) << text;
        }
      }
    }
  }
}

// The loop adds `step` to `x` until that reaches 1,000, and counts its iterations in `n`.
Scenario loop_scenario(std::string_view step, std::string_view latency, std::string_view stream) {
  return load_scenario({fmt::format(R"(
devices: [{{name: npu, access: [nnapi, direct], latency: {1}}}]
x-variables: &variables {{x: {{type: float32, shape: [1]}}, n: {{type: float32, shape: [1]}}}}
models:
  main:
    inputs: *variables
    operations: [{{op: WHILE, inputs: [is_small, grow, x, n], outputs: [y, m]}}]
    outputs: [y, m]
  is_small: {{inputs: *variables, operations: [{{op: LESS, inputs: [x, [1000.0]], outputs: [y]}}], outputs: [y]}}
  grow:
    inputs: *variables
    operations: [{{op: ADD, inputs: [x, [{0}], 0], outputs: [y]}}, {{op: ADD, inputs: [n, [1.0], 0], outputs: [m]}}]
    outputs: [y, m]
workload: [{{model: main, inputs: [[0], [0]], count: 3, {2}}}])",
                                    step, latency, stream),
                        "loop.yaml"});
}

std::string report_text(const Scenario& scenario, ResultCache* result_cache) {
  std::ostringstream out;
  write_json(record_run(scenario, result_cache), out);
  return out.str();
}

TEST(ResultCache, ALoopIsTimedByEachWorldsOwnDevice) {
  ResultCache known;
  for (const char* step : {"1.0", "0.0", "-1.0"}) {
    for (const char* latency :
         {"{operations: {ADD: 7us}}", "{operations: {ADD: 2us}}", "{operations: {ADD: 30us}}",
          "{operations: {ADD: {exponential: {mean: 10us}}}}"}) {
      for (const char* stream :
           {"devices: [npu], loop_timeout: 20ms", "devices: [npu], loop_timeout: 20ms, timeout: 9ms"}) {
        const Scenario scenario = loop_scenario(step, latency, stream);
        EXPECT_EQ(report_text(scenario, &known), report_text(scenario, nullptr)) << step << latency << stream;
      }
    }
  }
}

TEST(ResultCache, ALoopIsComputedInOnlyOneWorld) {
  for (const char* step : {"1.0", "0.0", "-1.0"}) {
    const Scenario scenario =
        loop_scenario(step, "{operations: {ADD: 5us}}", "devices: [npu], loop_timeout: 20ms");
    ResultCache known;
    record_run(scenario, &known);
    const std::uint64_t computed = known.additions();
    record_run(scenario, &known);
    EXPECT_EQ(known.additions(), computed) << step;
  }
}

// Only the loop that counts down is computed to its timeout.
TEST(EndlessLoop, EndsAtTheSameTimeWhetherOrNotItIsComputed) {
  const auto report_with = [](const char* step) {
    return report_text(
        loop_scenario(step, "{operations: {ADD: 3us, LESS: 1us}}", "devices: [npu], loop_timeout: 50ms"),
        nullptr);
  };
  EXPECT_THAT(report_with("0.0"), testing::HasSubstr("past its timeout"));
  EXPECT_EQ(report_with("0.0"), report_with("-1.0"));
}

// Computing these loops would take 150 billion iterations.
TEST(EndlessLoop, IsNotComputedForEachExecution) {
  Scenario scenario = loop_scenario("0.0", "{}", "framework: tflite");
  scenario.values = Values::kAlways;
  scenario.workload[0].count = 10'000;
  EXPECT_EQ(record_run(scenario).streams[0].failed, 10'000);
}

TEST(ResultCache, TheLeastRecentlyUsedAreEvicted) {
  ResultCache known;
  const auto key = [](std::uint64_t number) { return std::array{ContentHash{number}}; };
  const auto value = std::make_shared<const int>();
  for (std::uint64_t number = 0; number < ResultCache::kMaxEntries; ++number) known.add(key(number), value);
  EXPECT_EQ(known.find<int>(key(0)), value);
  known.add(key(ResultCache::kMaxEntries), value);
  EXPECT_EQ(known.find<int>(key(0)), value);
  EXPECT_EQ(known.find<int>(key(1)), nullptr);
  EXPECT_EQ(known.find<float>(key(0)), nullptr);
}

TEST(ResultCache, AnObjectAtAReusedAddressHasANewIdentity) {
  ResultCache known;
  const int object = 0;
  const auto owner = [&] { return std::shared_ptr<const int>(&object, [](const int*) {}); };
  std::shared_ptr<const int> first = owner();
  const ContentHash identity = known.identity_of(first);
  EXPECT_EQ(known.identity_of(first), identity);
  first.reset();
  EXPECT_NE(known.identity_of(owner()), identity);
}

}  // namespace
}  // namespace nnemu::test
