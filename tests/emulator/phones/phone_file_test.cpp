#include <gmock/gmock.h>

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/scenario/phones.h"
#include "tests/emulator/phones/small_phone.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

class PhoneFile : public testing::Test {
 protected:
  PhoneFile() {
    folder.write("phones/mine.yaml", R"(
cpu: {slots: 4, latency: {compute: 20 GFLOPS}}
devices:
  - name: npu
    access: direct
    latency: {prepare: 1s, dispatch: 1ms, memory: 1 GB/s}
    power: {active: 2 W, idle: 10 mW}
    basis: {default: guessed, latency: fitted, latency.prepare: {published: a guide}}
  - {name: gpu, access: direct}
battery: 10 Wh
thermal: {resistance: 4 C/W, time_constant: 1 min}
basis: {battery: published}
)");
  }

  ScenarioSource source(const std::string& text, std::vector<Override> overrides = {}) const {
    return {text, "s.yaml", folder.path(), std::move(overrides)};
  }
  std::string refusal(const std::string& text) const {
    try {
      load_scenario(source(text));
    } catch (const InputError& error) {
      return error.what();
    }
    return "none";
  }

  ScratchFolder folder;
};

auto is_named(const std::string& name) { return Field(&DeviceSpec::name, name); }

TEST_F(PhoneFile, IsOverriddenKeyByKeyAndGainsDevicesAndFaults) {
  const Scenario scenario = load_scenario(source(R"(
phone: phones/mine.yaml
devices: [{name: dsp}, {name: npu, power: {active: 3 W}}]
cpu: {slots: 2}
thermal: {ambient: 35 °C}
faults: [{device: gpu, fail: GENERAL_FAILURE}]
)",
                                                 {{"devices.gpu.slots", "2"}}));
  EXPECT_EQ(scenario.phone.name, "mine");
  EXPECT_THAT(scenario.devices, ElementsAre(is_named("npu"), is_named("gpu"), is_named("dsp")));
  EXPECT_EQ(scenario.devices[0].power.value().active.watts, 3);
  EXPECT_EQ(scenario.devices[0].power.value().idle.watts, 0.01);
  EXPECT_EQ(scenario.devices[1].slots, 2);
  EXPECT_EQ(scenario.cpu.slots, 2);
  EXPECT_EQ(scenario.cpu.latency.compute.fallback.value().per_second, 20e9);
  EXPECT_EQ(scenario.phone.thermal.value().ambient, 35);
  EXPECT_EQ(scenario.phone.thermal.value().resistance, 4);
  EXPECT_FALSE(load_scenario(source("{phone: phones/mine.yaml, thermal: null}")).phone.thermal);
}

TEST_F(PhoneFile, KnowsTheBasisOfEachNumber) {
  const Scenario scenario =
      load_scenario(source("phone: phones/mine.yaml", {{"devices.npu.power.idle", "0"}}));
  const Figures& npu = scenario.devices[0].figures;
  EXPECT_EQ(npu.at("latency.dispatch").basis, Basis::kFitted);
  EXPECT_EQ(npu.at("latency.prepare").basis, Basis::kPublished);
  EXPECT_EQ(npu.at("latency.prepare").note, "a guide");
  EXPECT_EQ(npu.at("power.active").basis, Basis::kGuessed);
  EXPECT_EQ(npu.at("power.idle").basis, Basis::kGiven);
  EXPECT_EQ(scenario.phone.figures.at("battery").basis, Basis::kPublished);
}

TEST_F(PhoneFile, LosesADevicesSpeedToAProfileButKeepsTheRest) {
  folder.write("fit.yaml", "latency: {compute: 1 TOPS}");
  const DeviceSpec npu =
      load_scenario(source("{phone: phones/mine.yaml, devices: [{name: npu, profile: fit.yaml}]}"))
          .devices.at(0);
  EXPECT_FALSE(npu.latency.memory);
  EXPECT_FALSE(npu.figures.contains("latency.memory"));
  EXPECT_EQ(npu.latency.prepare.mean(), 1s);
  EXPECT_TRUE(npu.access.direct);
}

TEST_F(PhoneFile, BuildsOnAnotherAndIsChosenBeforeOtherOverrides) {
  folder.write("phones/hot.yaml", "{phone: mine.yaml, devices: [{name: dsp}], battery: 20 Wh}");
  const Scenario scenario = load_scenario(
      source("phone: phones/mine.yaml",
             {{"devices.dsp.slots", "3"}, {"phone", (folder.path() / "phones/hot.yaml").string()}}));
  EXPECT_EQ(scenario.devices.at(2).slots, 3);
  EXPECT_EQ(scenario.phone.battery.value().joules, 72'000);
  EXPECT_EQ(scenario.cpu.slots, 4);
}

TEST_F(PhoneFile, IsFoundFromAScenarioThatIsSavedElsewhere) {
  const std::string saved =
      to_yaml(source("phone: phones/mine.yaml", {{"devices.gpu.slots", "2"}}), folder.path() / "out");
  const Scenario scenario = load_scenario(ScenarioSource::from_file(folder.write("out/s.yaml", saved)));
  EXPECT_THAT(scenario.devices, ElementsAre(is_named("npu"), Field(&DeviceSpec::slots, 2)));
}

TEST_F(PhoneFile, HasItsMistakesLocated) {
  EXPECT_THAT(refusal("seed: 1\nphone: galaxy-s42"), HasSubstr("s.yaml:2"));
  EXPECT_THAT(refusal("phone: [pixel-6]"), HasSubstr("s.yaml:1"));
  for (const char* mistake :
       {"phone: bad.yaml", "workload: []", "devices: [{slots: 2}]", "devices: [{name: a}, {name: a}]",
        "battery: 4000", "basis: {batery: guessed}", "basis: {default: measured}",
        "thermal: {resistance: 4 C/W}", "cpu: {access: direct}",
        "thermal: {resistance: 1 C/W, time_constant: 1s, ambient: 77 F}"}) {
    folder.write("bad.yaml", std::string("description: a phone\n") + mistake);
    EXPECT_THAT(refusal("phone: bad.yaml"), HasSubstr("bad.yaml:2")) << mistake;
  }
}

TEST(BuiltinPhones, MarkEveryNumberAndHaveEveryPart) {
  ASSERT_EQ(builtin_phone_names().size(), 10);
  for (const std::string_view name : builtin_phone_names()) {
    SCOPED_TRACE(name);
    const Scenario scenario = load_phone(std::string(name));
    EXPECT_THAT(scenario.devices, ElementsAre(is_named("npu"), is_named("gpu")));
    EXPECT_TRUE(scenario.phone.thermal && scenario.phone.memory_bandwidth);
    EXPECT_EQ(scenario.phone.battery.has_value(), name != "coral-dev-board");
    for (const auto& [path, figure] : scenario.phone.figures) EXPECT_NE(figure.basis, Basis::kGiven) << path;
    for (std::size_t at = 0; at < scenario.device_count(); ++at) {
      const DeviceSpec& device = scenario.device(static_cast<DeviceIndex>(at));
      EXPECT_TRUE(device.power && device.latency.accuracy) << device.name;
      for (const auto& [path, figure] : device.figures)
        EXPECT_NE(figure.basis, Basis::kGiven) << device.name << path;
      // A unit is fitted exactly if a profile was fitted for it.
      const std::string unit = std::string(name) + "-" + (&device == &scenario.cpu ? "cpu" : device.name);
      EXPECT_EQ(device.latency.accuracy.value().precisions.empty(), find_builtin_profile(unit) == nullptr)
          << unit;
    }
  }
}

TEST(BuiltinPhones, RunAQuantisedMobileNetWhollyOnEachUnitWithoutThrottling) {
  const auto cache = make_model_cache();
  for (const std::string_view name : builtin_phone_names()) {
    for (const std::string unit : {"npu", "gpu"}) {
      SCOPED_TRACE(std::string(name) + " " + unit);
      const ScenarioSource source{
          "{values: never, models: {m: {builtin: mobilenet_v2, width: 0.35, precision: int8}}, workload: "
          "[{count: 20}]}",
          "s.yaml",
          {},
          {{"phone", std::string(name)}, {"workload.0.delegates", unit}}};
      const StreamReport stream = record_run(load_scenario(source, cache.get())).streams.at(0);
      EXPECT_THAT(stream.partitions, ElementsAre(Field(&PartitionReport::delegate, unit)));
      EXPECT_EQ(stream.time.throttled + stream.time.memory_wait, 0ns);
      EXPECT_LT(stream.estimate.value().low, stream.latency.p50);
      EXPECT_GT(stream.estimate.value().high, stream.latency.p50);
    }
  }
}

}  // namespace
}  // namespace nnemu::test
