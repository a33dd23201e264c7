#include <gmock/gmock.h>

#include "emulator/scenario/load.h"
#include "emulator/workload/stream_limits.h"
#include "emulator/world/world.h"

namespace nnemu {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string adder_of(const std::string& shape) {
  return "models: {m: {inputs: {x: {type: float32, shape: " + shape +
         "}}, operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}], outputs: [y]}}\n";
}

void expect_stopped(const std::string& text, const std::string& words) {
  EXPECT_THAT([&] { run_scenario(load_scenario({text, "s.yaml"}), {}); },
              ThrowsMessage<InputError>(HasSubstr(words)));
}

const std::string kUselessDevice = "devices: [{name: npu, supports: {operations: [MUL]}}]\n";

TEST(Limits, AModelThatDoesNotCompileCannotFailForEver) {
  expect_stopped(adder_of("[4]") + kUselessDevice + "workload: [{count: 1e12, devices: [npu]}]",
                 "s.yaml:3: 'm' tried more than 10000000 executions");
}

TEST(Limits, CompilationsAreCountedAfreshWhenTimePasses) {
  const Scenario scenario = load_scenario({adder_of("[4]") + "workload: [{}]", "s.yaml"});
  StreamLimits limits(scenario.workload[0]);
  for (const Time now : {Time(), Time(Duration(1))}) {
    for (int count = 0; count < 1'000'000; ++count) limits.count_compilation(now);
  }
  EXPECT_THROW(limits.count_compilation(Time(Duration(1))), InputError);
}

TEST(Limits, AFollowerCannotFallBehindForEver) {
  expect_stopped(
      adder_of("[4]") + kUselessDevice +
          "workload: [{name: a, count: 1e12, devices: [npu]}, {name: b, mode: fenced, after: a, start: 1s}]",
      "'b' is more than 2000000 executions behind");
}

TEST(Limits, OutputsInFlightAreBounded) {
  const Scenario scenario = load_scenario({adder_of("[16, 1024, 1024]") + "workload: [{}]", "s.yaml"});
  const StreamLimits limits(scenario.workload[0]);
  EXPECT_NO_THROW(limits.check_in_flight(128));
  EXPECT_THAT([&] { limits.check_in_flight(129); }, ThrowsMessage<InputError>(HasSubstr("max_in_flight")));
}

TEST(Limits, TheInputsOfAllStreamsCountTogether) {
  std::string text = adder_of("[256, 1024, 1024]") + "workload:\n";
  for (int stream = 0; stream < 9; ++stream) text += "  - {name: s" + std::to_string(stream) + "}\n";
  expect_stopped(text, "s.yaml:11: the inputs of the streams are together larger than 8.00 GiB");
}

TEST(Limits, AStepTooLongToCountIsNotCutShortInSilence) {
  expect_stopped(R"(
values: never
cpu: {latency: {compute: 1 kFLOPS}}
models:
  m:
    inputs: {x: {type: float32, shape: [512, 1024]}}
    operations:
      - {op: TILE, inputs: [x, [16, 1]], outputs: [tall]}
      - {op: BATCH_MATMUL, inputs: [tall, tall, false, true], outputs: [square]}
      - {op: BATCH_MATMUL, inputs: [square, square, false, false], outputs: [y]}
    outputs: [y]
workload: [{}]
)",
                 "would last more than 18 years");
}

}  // namespace
}  // namespace nnemu
