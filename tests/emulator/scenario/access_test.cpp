#include <gmock/gmock.h>

#include <string>

#include "emulator/scenario/load.h"
#include "emulator/scenario/yaml_text.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;

Scenario load_with_device(const std::string& keys, const std::string& rest = "") {
  return load_scenario(
      {.text = "name: test\ndevices:\n  - {name: npu, " + keys + "}\n" + rest, .file = "a.yaml"});
}

InputError error_with_device(const std::string& keys, const std::string& rest = "") {
  try {
    load_with_device(keys, rest);
  } catch (const InputError& error) {
    return error;
  }
  return {{}, "", ""};
}

TEST(Access, IsOneWayOrBoth) {
  const auto access = [](const std::string& keys) {
    const Access read = load_with_device(keys).devices.at(0).access;
    return std::pair(read.nnapi, read.direct);
  };
  EXPECT_THAT(access(""), testing::Pair(true, false));
  EXPECT_THAT(access("access: Direct"), testing::Pair(false, true));
  EXPECT_THAT(access("access: [direct, nnapi]"), testing::Pair(true, true));
}

TEST(Access, MistakesAreReportedAtTheirLine) {
  for (const char* keys :
       {"access: []", "access: delegate", "supports: {rules: tflite-gpu}",
        "framework_latency: {dispatch: 1ms}", "delegate_library: libx.so",
        "access: direct, delegate_library: lib/x.so", "access: direct, supports: {rules: gpu}",
        "supports: {except: [GELU]}", "latency: {operations: {Conv: 1ms}}",
        "access: direct, supports: {except: [{feeds: MyOp}]}",
        "access: direct, framework_latency: {wake_up: {after_idle: 1s, takes: 1ms}}",
        "supports: {except: [{axes: {last: 1}}]}", "supports: {except: [{channels_not_multiple_of: 0}]}"}) {
    EXPECT_EQ(error_with_device(keys).where().line, 3) << keys;
  }
  for (const char* fault : {"{fail: GENERAL_FAILURE, target: ADD}", "{corrupt: stale, target: ADD}",
                            "{corrupt: nan, call: copy, target: ADD}", "{corrupt: nan, target: GELU}"}) {
    EXPECT_EQ(error_with_device("", std::string("faults: [") + fault + "]").where().line, 4) << fault;
  }
}

TEST(Access, ADirectDeviceTakesNamesFromEveryFormat) {
  const Supports supports =
      load_with_device(
          "access: direct, supports: {operations: [gelu, LayerNormalization, SUM, 'custom:MyOp']}")
          .devices.at(0)
          .supports;
  EXPECT_THAT(supports.operations.value(),
              testing::ElementsAre(OperatorName("GELU"), OperatorName("LayerNormalization"),
                                   OperatorName(OperationCode::kReduceSum), OperatorName("MyOp")));
  EXPECT_THAT(error_with_device("access: direct, supports: {except: [LayerNormalisation]}").remedy(),
              testing::HasSubstr("LayerNormalization"));
}

TEST(Access, FrameworkLatencyChangesOnlyTheKeysThatItGives) {
  const DeviceSpec device =
      load_with_device(
          "access: direct, framework_latency: {dispatch: 1ms}, latency: {dispatch: 9ms, prepare: 5ms}")
          .devices.at(0);
  EXPECT_EQ(device.latency.dispatch.mean(), 9ms);
  EXPECT_EQ(device.framework_latency.value().dispatch.mean(), 1ms);
  EXPECT_EQ(device.framework_latency.value().prepare.mean(), 5ms);
}

TEST(Access, AFaultWithATargetLoadsBackFromItsText) {
  const std::string target =
      R"({operation: [GELU, "custom:My,Op"], type: int64, version: "> 2", number: [3, 4], axes: {-1: 7}, )"
      R"(channels: "< 8", channels_not_multiple_of: 4, kernel: "> 5", stride: 3, dilation: "> 1"})";
  const FaultSpec fault =
      load_with_device("access: direct", "faults: [{corrupt: nan, target: " + target + "}]").faults.at(0);
  EXPECT_EQ(to_yaml(fault.target.value()), target);
  EXPECT_THAT(to_yaml(fault), testing::HasSubstr("target: " + target));
}

}  // namespace
}  // namespace nnemu::test
