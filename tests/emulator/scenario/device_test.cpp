#include "emulator/scenario/profiles.h"
#include "tests/emulator/scenario/loading.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;

TEST(DeviceSection, NoKeyMeansNoDevice) {
  const Scenario scenario = load("{}");
  EXPECT_TRUE(scenario.devices.empty());
  EXPECT_EQ(scenario.cpu.name, kCpuDeviceName);
  EXPECT_EQ(scenario.name, "s");
}

TEST(DeviceSection, ExceptAddsToAProfilesPatternsAndReplaceExceptReplacesThem) {
  const auto patterns = [](const std::string& supports) {
    return load_device("profile: phone-dsp, supports: {" + supports + "}").supports.except.size();
  };
  EXPECT_EQ(patterns(""), 3);
  EXPECT_EQ(patterns("except: [ADD]"), 4);
  EXPECT_EQ(patterns("except: []"), 3);
  EXPECT_EQ(patterns("except: null"), 3);
  EXPECT_EQ(patterns("replace_except: []"), 0);
  EXPECT_EQ(patterns("except: [ADD], replace_except: [MUL]"), 2);
}

TEST(CpuSection, DefaultsToThePhoneCpuIfADeviceHasAPhoneProfile) {
  const DeviceSpec phone = load("cpu: {profile: phone-cpu}").cpu;
  for (const std::string profile : {"phone-gpu", "Phone-DSP", "pixel3-nnapi"}) {
    const DeviceSpec cpu = load("cpu: {slots: 2}\ndevices: [{profile: " + profile + "}]").cpu;
    EXPECT_EQ(cpu.latency.per_operation, phone.latency.per_operation) << profile;
    EXPECT_EQ(cpu.slots, 2);
    EXPECT_EQ(cpu.name, kCpuDeviceName);
  }
  const Scenario stated = load("cpu: {latency: {compute: 1 GFLOPS}}\ndevices: [{profile: phone-gpu}]");
  EXPECT_EQ(stated.cpu_origin, CpuOrigin::kScenario);
  EXPECT_EQ(stated.cpu.latency.per_operation, 0ns);
  EXPECT_EQ(load("devices: [{profile: edge-tpu}]").cpu_origin, CpuOrigin::kGeneric);
}

TEST(DeviceSection, ReportedPerformanceCoversATensorTypeAndItsScalar) {
  const Performance claims =
      load_device("performance: {float32: {time: 1.5}, default: {time: 0.25, power: 0.75}, while: 2}")
          .performance;
  EXPECT_EQ(claims.of(OperandCode::kTensorFloat32), (PerformanceInfo{1.5, 0.75}));
  EXPECT_EQ(claims.of(OperandCode::kFloat32), (PerformanceInfo{1.5, 0.75}));
  EXPECT_EQ(claims.of(OperandCode::kTensorInt32), (PerformanceInfo{0.25, 0.75}));
  EXPECT_EQ(claims.relaxed, (PerformanceInfo{0.25, 0.75}));
  EXPECT_EQ(claims.while_operation, (PerformanceInfo{2, 2}));
  EXPECT_EQ(load_device("slots: 1").performance, Performance::uniform({0.5, 0.5}));
}

TEST(DeviceSection, ReadsEachPartOfTheHardware) {
  const DeviceSpec device =
      load_device(R"(type: GPU, version: 2.1, honours_deadlines: no, caching: checks_model,
      supports: {operations: [add, Conv_2d], except: [SOFTMAX, {type: float32, bytes: "> 4 MiB", parameters: {stride_w: "> 2"}}]},
      latency: {compile_at: first_execution, compute: {default: 1 GFLOPS, quant8_asymm: 4 TOPS, relaxed: 2 GFLOPS},
                operations: {ADD: {samples: [1ms, 3ms]}}, wake_up: {after_idle: 5ms, takes: 1ms}},
      numerics: {float: float16, accumulate: float16, only_if_relaxed: true, keep_float32: MUL, rounding: truncate},
      heat: {time_constant: 2 min, throttle: [{above: 80%, slowdown: 2}, {above: 0.5, slowdown: 1.5}]},
      weight_memory: {size: 7 MiB, reload: 360 MB/s}, resources: {handles: 4, leaks: {Execute: {memory: 1 kB}}},
      watchdog: {after: 2s, reset: 1s}, power: {active: 2 W, idle: 50 mW},
      extensions: [{name: com.example.fft, operand_types: [{code: 1, element_bytes: 8}], operations: {3: 1ms}}])");
  EXPECT_EQ(device.type, DeviceType::kGpu);
  EXPECT_EQ(device.version, "2.1");
  EXPECT_FALSE(device.honours_deadlines);
  EXPECT_EQ(device.supports.operations,
            (std::vector<OperatorName>{OperationCode::kAdd, OperationCode::kConv2D}));
  EXPECT_EQ(device.supports.except.at(1).bytes->limit, 4 << 20);
  EXPECT_EQ(device.latency.compute.by_type.at(OperandCode::kTensorQuant8Asymm).per_second, 4e12);
  EXPECT_EQ(device.latency.compute.relaxed->per_second, 2e9);
  EXPECT_EQ(device.latency.operations.at(OperationCode::kAdd).mean(), 2ms);
  EXPECT_EQ(device.numerics, (cpu::Numerics{cpu::Precision::kFloat16,
                                            cpu::Precision::kFloat16,
                                            true,
                                            {OperationCode::kMul},
                                            cpu::Rounding::kTruncate,
                                            {"MUL", "QLinearMul", "Mul"}}));
  EXPECT_EQ(device.heat->throttle.at(1).above, 0.8);
  EXPECT_EQ(device.weight_memory->size, Bytes{7 << 20});
  EXPECT_EQ(device.resources.leaks.at("execute").memory, Bytes{1000});
  EXPECT_EQ(device.watchdog->after, 2s);
  EXPECT_DOUBLE_EQ(device.power->idle.watts, 0.05);
  EXPECT_EQ(device.extensions.at(0).operations.at(3).mean(), 1ms);
}

TEST(DeviceSection, OwnKeysOverrideTheProfile) {
  const ScratchFolder folder;
  folder.write("base.yaml", R"(
performance: {default: 0.2, float32: {time: 3, power: 4}}
latency: {compute: 5 GFLOPS, dispatch: {lognormal: {median: 1ms, p99: 2ms}}, prepare: {exponential: {mean: 1s}}}
watchdog: {after: 1s, reset: 2s}
power: {active: 1 W}
)");
  const Scenario scenario = load(R"(
cpu: {profile: base.yaml}
devices:
  - latency: {compute: {float16: 9 GFLOPS}, dispatch: {lognormal: {p99: 3ms}}, prepare: {uniform: {min: 1s, max: 3s}}}
    performance: {float32: {time: 1}}
    watchdog: {reset: 5s}
    power: null
    profile: base.yaml
)",
                                 {}, folder.path());
  const DeviceSpec& device = scenario.devices.at(0);
  EXPECT_EQ(device.name, "base");
  EXPECT_EQ(device.latency.compute.fallback->per_second, 5e9);
  EXPECT_EQ(std::get<Distribution::Lognormal>(device.latency.dispatch.shape()).median, 1ms);
  EXPECT_EQ(std::get<Distribution::Lognormal>(device.latency.dispatch.shape()).p99, 3ms);
  EXPECT_EQ(device.latency.prepare.mean(), 2s);
  EXPECT_EQ(device.performance.of(OperandCode::kTensorFloat32), (PerformanceInfo{1, 4}));
  EXPECT_EQ(device.watchdog->after, 1s);
  EXPECT_EQ(device.watchdog->reset, 5s);
  EXPECT_FALSE(device.power);
  EXPECT_EQ(scenario.cpu.name, kCpuDeviceName);
  EXPECT_EQ(scenario.cpu.performance, Performance::uniform({1, 1}));
  EXPECT_EQ(scenario.cpu.latency.compute.fallback->per_second, 5e9);
}

TEST(DeviceSection, AnErrorInAProfileNamesTheProfile) {
  const ScratchFolder folder;
  folder.write("bad.yaml", "type: gpu\nslots: none\n");
  folder.write("self.yaml", "profile: self.yaml\n");
  EXPECT_THAT(refusal("devices: [{profile: bad.yaml}]", {}, folder.path()),
              testing::HasSubstr("bad.yaml:2:"));
  EXPECT_THAT(refusal("devices: [{profile: self.yaml}]", {}, folder.path()),
              testing::HasSubstr("refers to itself"));
}

TEST(DeviceSection, AnEmptyProfileIsRefused) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.write("p.yaml", "\ufeff# To do\n");
  EXPECT_THAT(refusal("cpu: {profile: p.yaml}", {}, file.parent_path()),
              testing::HasSubstr("s.yaml:1: the profile 'p.yaml' is empty"));
}

TEST(DeviceSection, EveryBuiltInProfileSaysWhereItsNumbersComeFrom) {
  ASSERT_FALSE(builtin_profiles().empty());
  for (const Profile& profile : builtin_profiles()) {
    EXPECT_NE(profile.description, "") << profile.name;
    EXPECT_NE(profile.source, "") << profile.name;
  }
}

TEST(DeviceSection, RejectsInvalidDevices) {
  expect_refused({
      {"devices:\n- {name: a}\n- {name: a}", 3, "already a device"},
      {"devices: [{slots: 2}]", 1, "no name"},
      {"devices: [{name: nnapi-reference}]", 1, "top-level key 'cpu'"},
      {"cpu: {performance: 0.1}", 1, "cannot be changed"},
      {"devices: [{profile: edge-npo}]", 1, "Did you mean 'edge-npu'?"},
      {"devices: [{name: a, supports: {operations: [CONV2D]}}]", 1, "Did you mean 'CONV_2D'?"},
      {"devices: [{name: a, supports: {except: [{operation: CONV_2D, parameters: {stride_x: 2}}]}}]", 1,
       "Did you mean 'stride_"},
      {"devices: [{name: a, supports: {except: [{operation: []}]}}]", 1, "is empty"},
      {"devices: [{name: a, performance: {default: {time: 0}}}]", 1, "must be a number from"},
      {"cpu: {latency: {operations: {ADD: 1ms, add: 2ms}}}", 1, "given twice"},
      {"cpu: {latency: {dispatch: {uniform: {min: 2ms, max: 1ms}}}}", 1, "'min' is above 'max'"},
      {"cpu: {latency: {dispatch: {lognormal: {median: 2ms}}}}", 1, "'p99' is missing"},
      {"cpu: {latency: {dispatch: {samples: [1ms], exponential: {mean: 1ms}}}}", 1, "exactly one"},
  });
}

TEST(FaultSection, WhatIsWrittenLoadsBack) {
  const std::string devices = "devices: [{name: 'a, b'}]\n";
  for (
      const std::string fault :
      {R"({name: "x: y", device: "a, b", call: execute, nth: [1, 5], every: 2, probability: 0.25, from: 1500us, until: 2s, times: 3, fail: DEAD_OBJECT})",
       R"({device: nnapi-reference, call: prepare, matching: {operation: [ADD, MUL], type: float32, rank: "> 4", bytes: "<= 4096", unknown_shape: false, parameters: {activation: 1}, feeds: TANH}, crash: {restart: 5ms, version: 2}})",
       R"({device: "a, b", call: fence, delay: {lognormal: {median: 1ms, p99: 1000001ns}}})",
       R"({device: "a, b", call: execute, corrupt: nan})", R"({device: "a, b", call: wait, hang: forever})",
       R"({device: "a, b", call: allocate, malformed: zero_token})"}) {
    EXPECT_EQ(to_yaml(load(devices + "faults: [" + fault + "]").faults.front()), fault);
  }
}

TEST(FaultSection, FindsItsDevice) {
  const Scenario scenario = load(
      "devices: [{name: npu}]\nfaults: [{crash: }, {device: CPU, corrupt: zeros}, {device: NPU, probability: "
      "1%, delay: 1ms}]");
  EXPECT_EQ(scenario.faults.at(0).device, "npu");
  EXPECT_EQ(scenario.faults.at(1).device, kCpuDeviceName);
  EXPECT_EQ(scenario.faults.at(2).device, "npu");
  EXPECT_EQ(scenario.faults.at(2).trigger.probability, 0.01);
}

TEST(FaultSection, RejectsInvalidFaults) {
  const std::string start = "devices: [{name: npu}]\nfaults:\n- ";
  expect_refused({
      {start + "{device: nup, hang: forever}", 3, "Did you mean 'npu'?"},
      {start + "{nth: 1}", 3, "no effect"},
      {start + "fail: DEAD_OBJECT\n  delay: 1ms", 4, "one effect"},
      {start + "call: prepare\n  corrupt: nan", 4, "cannot happen"},
      {start + "{fail: NONE}", 3, "success"},
      {start + "{nth: 0, hang: forever}", 3, "from 1"},
      {start + "{probability: 5, hang: forever}", 3, "fraction"},
      {start + "{from: 2s, until: 1s, hang: forever}", 3, "not after"},
      {start + "{call: wait, matching: ADD, hang: forever}", 3, "no operations"},
  });
}

}  // namespace
}  // namespace nnemu::test
