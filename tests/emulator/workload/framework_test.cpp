#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// In `chain`, nodes 0, 2 and 3 are ADD, and node 1 is TANH. `overflow` is too large for float16 at node 1.
constexpr const char* kFrameworkModels = R"(
cpu: {latency: {operations: {ADD: 5ms, TANH: 7ms}}}
models:
  chain:
    inputs: {x: {type: float32, shape: [1, 64]}}
    operations:
      - {op: ADD, inputs: [x, x, 0], outputs: [a]}
      - {op: TANH, inputs: [a], outputs: [b]}
      - {op: ADD, inputs: [b, x, 0], outputs: [c]}
      - {op: ADD, inputs: [c, a, 0], outputs: [y]}
    outputs: [y]
  overflow:
    inputs: {x: {type: float32, shape: [4]}}
    constants: {w: {type: float32, shape: [4], values: [60000, 60000, 60000, 60000]}}
    operations:
      - {op: TANH, inputs: [x], outputs: [a]}
      - {op: ADD, inputs: [a, w, 0], outputs: [b]}
      - {op: ADD, inputs: [b, w, 0], outputs: [y]}
    outputs: [y]
  best_two:
    inputs: {x: {type: quant8_asymm, shape: [1, 64], scale: 0.5}}
    operations: [{op: TOPK_V2, inputs: [x, 2], outputs: [values, indices]}]
    outputs: [values, indices]
  signed:
    inputs: {x: {type: quant8_asymm_signed, shape: [1, 2, 2, 4], scale: 0.5, zero_point: -3}}
    operations:
      - {op: RELU, inputs: [x], outputs: [a]}
      - {op: MAXIMUM, inputs: [a, x], outputs: [b]}
      - {op: RELU6, inputs: [b], outputs: [y]}
    outputs: [y]
)";
const std::string kDirectGpu =
    "devices: [{name: gpu, access: direct, supports: {except: [TANH]}, latency: {operations: {ADD: 1ms}}}]\n";

Scenario framework_scenario(const std::string& yaml) {
  return load_scenario({yaml + kFrameworkModels, "test.yaml"});
}

StreamReport run_stream(const std::string& yaml) {
  return record_run(framework_scenario(yaml)).streams.back();
}

std::vector<std::string> partition_names(const StreamReport& stream) {
  std::vector<std::string> names;
  names.reserve(stream.partitions.size());
  for (const PartitionReport& partition : stream.partitions)
    names.push_back(fmt::format("{} {}", partition.delegate, fmt::join(partition.nodes, " ")));
  return names;
}

TEST(FrameworkStream, CountsAFallbackWhenADriverFailsToConnectOrToAnswer) {
  const std::string workload = "workload: [{model: chain, delegates: [nnapi], count: 3}]";
  for (const char* call : {"connect", "supported_operations"}) {
    const StreamReport stream = run_stream(
        fmt::format("devices: [{{name: npu}}]\nfaults: [{{call: {}, fail: GENERAL_FAILURE}}]\n", call) +
        workload);
    EXPECT_THAT(partition_names(stream), ElementsAre("cpu 0 1 2 3")) << call;
    EXPECT_EQ(stream.fallbacks, 3) << call;
    EXPECT_EQ(stream.cpu_nodes.at(0).reasons.at(0).reason, "no_answer") << call;
  }
  EXPECT_EQ(run_stream("devices: [{name: npu, supports: {except: [TANH]}}]\n" + workload).fallbacks, 0);
}

TEST(FrameworkStream, TriesManyInputsWhereTheNnapiDelegateMayChangeValues) {
  const auto run_once = [](const char* model) {
    return run_stream(
        fmt::format("devices: [{{name: npu}}]\nworkload: [{{model: {}, delegates: [nnapi]}}]", model));
  };
  EXPECT_EQ(run_once("chain").inputs_tried, 1);
  const StreamReport inexact = run_once("best_two");
  EXPECT_THAT(partition_names(inexact), ElementsAre("nnapi 0"));
  EXPECT_GT(inexact.inputs_tried, 1);
}

TEST(FrameworkStream, RunsItsPartitionsInOrderAndVerifiesTheResult) {
  for (const char* values : {"auto", "always", "never"}) {
    const StreamReport stream =
        run_stream(kDirectGpu + fmt::format("values: {}\n", values) + "workload: [{model: chain, count: 3}]");
    EXPECT_THAT(partition_names(stream), ElementsAre("gpu 0", "cpu 1", "gpu 2 3"));
    EXPECT_EQ(stream.ok, 3);
    EXPECT_EQ(stream.verified, values == std::string("never") ? 0 : 3);
    EXPECT_EQ(stream.latency.max, 10ms);
    EXPECT_EQ(stream.compiling.count, 1);
  }
}

TEST(FrameworkStream, GivesEachCpuNodeTheReasonOfEachDelegate) {
  const StreamReport stream = run_stream(R"(
devices:
  - {name: gpu, access: direct, supports: {except: [TANH]}}
  - {name: dsp, supports: {operations: [MUL]}}
workload: [{model: chain, delegates: [{device: gpu, max_partitions: 1}, nnapi]}])");
  EXPECT_THAT(partition_names(stream), ElementsAre("cpu 0 1", "gpu 2 3"));
  std::vector<std::string> reasons;
  for (const CpuNodeReport& node : stream.cpu_nodes) {
    for (const NodeRejection& rejection : node.reasons)
      reasons.push_back(
          fmt::format("{} {} {} {}", node.node, node.kind, rejection.delegate, rejection.reason));
  }
  EXPECT_THAT(reasons, ElementsAre("0 ADD gpu max_partitions", "0 ADD nnapi driver", "1 TANH gpu except",
                                   "1 TANH nnapi driver"));
}

TEST(FrameworkStream, ConvertsInt8ForAnOldDriver) {
  const StreamReport stream = run_stream(R"(
devices: [{name: dsp, feature_level: 3, supports: {except: [MAXIMUM]}}]
workload: [{model: signed, framework: tflite, count: 2}])");
  EXPECT_THAT(partition_names(stream), ElementsAre("nnapi 0", "cpu 1", "nnapi 2"));
  EXPECT_EQ(stream.verified, 2);
  EXPECT_EQ(stream.largest_error, 0);
}

TEST(FrameworkStream, TheNnapiDelegateUsesBurstsAtLevels5To7) {
  const auto latency = [](int level) {
    return run_stream(fmt::format("devices: [{{name: dsp, feature_level: {}, latency: {{dispatch: 9ms, "
                                  "burst_dispatch: 2ms, operations: {{ADD: 0ms, TANH: 0ms}}}}}}]\n"
                                  "workload: [{{model: chain, framework: tflite}}]",
                                  level))
        .latency.max;
  };
  EXPECT_EQ(latency(4), 9ms);
  EXPECT_EQ(latency(5), 2ms);
  EXPECT_EQ(latency(8), 9ms);
}

TEST(FrameworkStream, AFailedDelegateFailsEveryExecutionUnlessTheAppHasOthers) {
  const std::string phone = kDirectGpu + "faults: [{device: gpu, call: prepare, fail: GENERAL_FAILURE}]\n";
  const StreamReport failed = run_stream(phone + "workload: [{model: chain, count: 3}]");
  EXPECT_EQ(failed.failed, 3);
  EXPECT_THAT(failed.partitions, IsEmpty());
  ASSERT_TRUE(failed.delegate_failure);
  EXPECT_EQ(failed.delegate_failure->delegate, "gpu");
  EXPECT_EQ(failed.delegate_failure->cause, "compilation");
  EXPECT_EQ(failed.delegate_failure->node, 0);

  const StreamReport recovered =
      run_stream(phone + "workload: [{model: chain, count: 3, on_error: {delegates: []}}]");
  EXPECT_EQ(recovered.ok, 3);
  EXPECT_EQ(recovered.fallbacks, 3);
  EXPECT_THAT(partition_names(recovered), ElementsAre("cpu 0 1 2 3"));
}

TEST(FrameworkStream, AnErrorFailsOneCallAndTheNextUsesTheDelegateAgain) {
  const std::string phone =
      kDirectGpu + "faults: [{device: gpu, call: execute, nth: 2, fail: GENERAL_FAILURE}]\n";
  const StreamReport stream = run_stream(phone + "workload: [{model: chain, count: 3}]");
  EXPECT_EQ(stream.failed, 1);
  EXPECT_EQ(stream.ok, 2);
  EXPECT_EQ(stream.fallbacks, 0);
  EXPECT_EQ(stream.latency.max, 10ms);

  const StreamReport retried =
      run_stream(phone + "workload: [{model: chain, count: 3, on_error: {retry: 1}}]");
  EXPECT_EQ(retried.ok, 3);
  EXPECT_EQ(retried.retries, 1);
}

TEST(FrameworkStream, BlamesWrongValuesOnTheDeviceOfThePartition) {
  const StreamReport corrupt = run_stream(
      kDirectGpu +
      "faults: [{device: gpu, call: execute, nth: 3, corrupt: zeros}]\nworkload: [{model: chain, count: 3}]");
  EXPECT_EQ(corrupt.wrong, 1);
  ASSERT_EQ(corrupt.mismatches.size(), 1);
  EXPECT_EQ(corrupt.mismatches[0].execution, 2);
  EXPECT_EQ(corrupt.mismatches[0].device, "gpu");

  const StreamReport overflowed = run_stream(R"(
devices: [{name: gpu, access: direct, supports: {except: [TANH]}, numerics: {float: float16}}]
workload: [{model: overflow}])");
  EXPECT_EQ(overflowed.wrong, 1);
  EXPECT_GT(overflowed.inputs_tried, 1);
  ASSERT_EQ(overflowed.mismatches.size(), 1);
  EXPECT_EQ(overflowed.mismatches[0].device, "gpu");
  EXPECT_THAT(overflowed.mismatches[0].operation, HasSubstr("2"));
}

TEST(FrameworkStream, CachesEachDelegatedPartitionAcrossRestarts) {
  const StreamReport stream =
      run_stream(kDirectGpu + "workload: [{model: chain, count: 3, cache: true, restart_every: 1}]");
  EXPECT_EQ(stream.ok, 3);
  EXPECT_EQ(stream.compiling.cache_misses, 2);
  EXPECT_EQ(stream.compiling.cache_hits, 4);
}

TEST(FrameworkStream, ADirectDeviceQueuesItsPartitionsAndRefusesThemWhenFull) {
  const Report report = record_run(framework_scenario(R"(
devices: [{name: gpu, access: direct, slots: 1, queue: 1, latency: {operations: {ADD: 1ms, TANH: 1ms}}}]
workload: [{name: first, model: chain}, {name: second, model: chain}, {name: third, model: chain}])"));
  EXPECT_EQ(report.streams.at(0).latency.max, 4ms);
  EXPECT_EQ(report.streams.at(1).latency.max, 8ms);
  EXPECT_EQ(report.streams.at(2).failed, 1);
}

TEST(FrameworkStream, ADirectDeviceThrottlesWhenItIsHot) {
  // Under full load heat passes 0.5 at 69.3 ms, so the first four executions run at full speed.
  const StreamReport stream = run_stream(R"(
devices:
  - name: gpu
    access: direct
    latency: {operations: {ADD: 5ms, TANH: 5ms}}
    heat: {time_constant: 100ms, throttle: [{above: 0.5, slowdown: 2}]}
workload: [{model: chain, count: 8}])");
  EXPECT_EQ(stream.latency.min, 20ms);
  EXPECT_EQ(stream.latency.max, 40ms);
  EXPECT_EQ(stream.latency.mean, 30ms);
}

TEST(FrameworkStream, TheEdgeTpuProfileIsADirectDeviceAndADriver) {
  const std::string phone = "devices: [{name: tpu, profile: edge-tpu}]\n";
  EXPECT_THAT(partition_names(run_stream(phone + "workload: [{model: signed, delegates: [tpu]}]")),
              ElementsAre("tpu 0 1 2"));
  EXPECT_THAT(partition_names(run_stream(phone + "workload: [{model: signed, delegates: [nnapi]}]")),
              ElementsAre("nnapi 0 1 2"));
}

TEST(FrameworkStream, WaitsForAnEarlierStageOfEitherKind) {
  for (const char* earlier : {"delegates: []", "mode: fenced, devices: [dsp]"}) {
    const StreamReport later = run_stream(fmt::format(R"(
devices:
  - {{name: gpu, access: direct, latency: {{operations: {{ADD: 1ms, TANH: 1ms}}}}}}
  - {{name: dsp, latency: {{operations: {{ADD: 5ms, TANH: 7ms}}}}}}
workload:
  - {{name: first, model: chain, count: 2, every: 50ms, {}}}
  - {{name: second, model: chain, after: first, delegates: [gpu], deadline: 25ms}})",
                                                      earlier));
    EXPECT_EQ(later.latency.min, 26ms);
    EXPECT_EQ(later.late, 2);
  }
}

TEST(FrameworkKeys, DefaultsFollowTheModelTheDevicesAndTheOtherKeys) {
  const auto choice = [](const std::string& devices, const std::string& keys) {
    const Scenario scenario =
        load_scenario({fmt::format("devices: [{}]\nmodels: {{file: '{}/tests/fuzz/cases/small.tflite', "
                                   "built: {{builtin: mobilenet_v1, width: 0.25, size: 32}}}}\n"
                                   "values: never\nworkload: [{{{}}}]",
                                   devices, source_folder().string(), keys),
                       "test.yaml"});
    std::string text(name_of(scenario.workload[0].framework));
    for (const DelegateSpec& delegate : scenario.workload[0].delegates) text += " " + delegate.device;
    return text;
  };
  const std::string both = "{name: dsp}, {name: gpu, access: direct}";
  EXPECT_EQ(choice(both, "model: file"), "tflite gpu nnapi");
  EXPECT_EQ(choice("", "model: file"), "tflite");
  EXPECT_EQ(choice(both, "model: file, mode: fenced"), "nnapi");
  EXPECT_EQ(choice(both, "model: file, devices: [dsp]"), "nnapi");
  EXPECT_EQ(choice(both, "model: built"), "nnapi");
  EXPECT_EQ(choice(both, "model: built, delegates: NNAPI"), "tflite nnapi");
  EXPECT_EQ(choice("{name: gpu, access: direct}", "model: built"), "tflite gpu");
}

TEST(FrameworkKeys, BadInputNamesItsLine) {
  for (const char* keys :
       {"delegates: [dsp]", "delegates: [cpu]", "delegates: [gpv]", "delegates: [{min_nodes: 2}]",
        "delegates: [{device: gpu, accelerator: dsp}]", "delegates: [{device: nnapi, accelerator: gpu}]",
        "delegates: [gpu], mode: burst", "framework: nnapi, delegates: []",
        "framework: tflite, on_error: {devices: []}", "framework: onnxruntime",
        "delegates: [{device: gpu, cpu_disabled: true}]", "devices: [gpu]"}) {
    try {
      framework_scenario(
          fmt::format("devices: [{{name: dsp}}, {{name: gpu, access: direct}}]\n"
                      "workload: [{{model: chain, {}}}]",
                      keys));
      ADD_FAILURE() << keys;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("test.yaml:2")) << keys;
    }
  }
}

}  // namespace
}  // namespace nnemu::test
