#include <gmock/gmock.h>

#include "emulator/scenario/load.h"
#include "emulator/simulation/workload/workload_limits.h"
#include "emulator/simulation/world.h"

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
  expect_stopped(
      adder_of("[4]") + kUselessDevice + "workload: [{count: 1e12, devices: [npu]}]",
      "s.yaml:3: with 'm', more than 1000000 executions were attempted at 0 ns with no time passing\n");
  EXPECT_NO_THROW(run_scenario(
      load_scenario(
          {adder_of("[4]") + kUselessDevice + "workload: [{count: 2e6, devices: [npu]}]", "s.yaml"}),
      {}));
}

TEST(Limits, TheCompilationCountResetsWhenTimePasses) {
  const Scenario scenario = load_scenario({adder_of("[4]") + "workload: [{}]", "s.yaml"});
  const StreamSpec& stream = scenario.workload[0];
  WorkloadLimits limits;
  for (const Time now : {Time(), Time(Duration(1))}) {
    for (int count = 0; count < 1'000'000; ++count) limits.count_compilation(stream, now);
  }
  EXPECT_THROW(limits.count_compilation(stream, Time(Duration(1))), InputError);
}

TEST(Limits, LaterStreamsCannotFallBehindForEver) {
  expect_stopped(adder_of("[4]") + kUselessDevice + R"(
workload:
  - {name: a, count: 1.5e6, devices: [npu]}
  - {name: b, mode: fenced, after: a, start: 1s}
  - {name: c, mode: fenced, after: a, start: 1s}
)",
                 "more than 2000000 executions of later streams");
}

TEST(Limits, ExecutionsInFlightAreBounded) {
  const Scenario scenario = load_scenario({adder_of("[4]") + "workload: [{}]", "s.yaml"});
  WorkloadLimits limits;
  for (int count = 0; count < 200'000; ++count) limits.add_in_flight(scenario.workload[0]);
  limits.remove_in_flight();
  limits.add_in_flight(scenario.workload[0]);
  EXPECT_THAT([&] { limits.add_in_flight(scenario.workload[0]); },
              ThrowsMessage<InputError>(HasSubstr("max_in_flight")));
}

// Each execution has 1 GiB between its two steps, which nothing writes, since the first step hangs.
TEST(Limits, TheBuffersOfAllStreamsCountTogether) {
  const std::string text = R"(
devices: [{name: npu, supports: {operations: [TILE]}}]
faults: [{hang: forever}]
models:
  m:
    inputs: {x: {type: float32, shape: [1, 1024]}}
    operations:
      - {op: TILE, inputs: [x, [262144, 1]], outputs: [tall]}
      - {op: REDUCE_SUM, inputs: [tall, [0], true], outputs: [y]}
    outputs: [y]
workload:
  - {name: a, mode: async, every: 1ms, count: 4}
  - {name: b, mode: async, every: 1ms, count: 4}
)";
  expect_stopped(text, "with 'b', the buffers of the executions in progress exceed 8.00 GiB");
  EXPECT_NO_THROW(run_scenario(load_scenario({text + "values: never", "s.yaml"}), {}));
}

TEST(Limits, FreedBuffersNoLongerCount) {
  const Scenario scenario = load_scenario({adder_of("[4]") + "workload: [{}]", "s.yaml"});
  WorkloadLimits limits;
  for (int round = 0; round < 2; ++round)
    EXPECT_NO_THROW(
        WorkloadLimits::MemoryReservation(limits, scenario.workload[0]).add(std::uint64_t{8} << 30));
}

TEST(Limits, TheInputsOfAllStreamsCountTogether) {
  std::string text = adder_of("[256, 1024, 1024]") + "workload:\n";
  for (int stream = 0; stream < 9; ++stream) text += "  - {name: s" + std::to_string(stream) + "}\n";
  expect_stopped(text, "s.yaml:11: the inputs of the streams are together larger than 8.00 GiB");
}

TEST(Limits, AStepThatIsTooLongIsAnError) {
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

TEST(Limits, AnyOtherWaitThatIsTooLongIsAnError) {
  const std::string start = adder_of("[4]") + "x-long: &long {lognormal: {median: 6 min, p99: 1000h}}\n";
  const std::string stream = "\nworkload: [{count: 1e5, restart_every: 1}]";
  expect_stopped(start + "cpu: {latency: {dispatch: *long}}" + stream, "one step on 'nnapi-reference' would");
  expect_stopped(start + "cpu: {latency: {prepare: *long}}" + stream, "one call to 'nnapi-reference' would");
  expect_stopped(start + "faults: [{device: cpu, delay: *long}]" + stream,
                 "a delay on 'nnapi-reference' would");
  expect_stopped(start + "workload: [{count: 3000, every: *long}]\nseed: 4",
                 "s.yaml:3: a pause of 'm' would");
}

}  // namespace
}  // namespace nnemu
