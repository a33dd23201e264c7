#include "emulator/models/loaded_model.h"
#include "runtime/core/format.h"
#include "tests/emulator/scenario/loading.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(Document, ReadsAFileHoweverItWasSaved) {
  using namespace std::string_literals;
  for (const std::string& text : {"seed: 7\r\nname: a\r\n"s, "\xef\xbb\xbfseed: 7\nname: a"s,
                                  "# note\rseed: 7\rname: a\r"s, "---\nseed: 7 # note\nname: a\n---\n"s,
                                  R"({"seed": "7", "name": "a"})"s, "SEED: 0x7\nName: a\nformat: 1\n"s,
                                  "\xff\xfes\0e\0e\0d\0:\0 \0"
                                  "7\0\n\0n\0a\0m\0e\0:\0 \0a\0\n\0"s}) {
    const Scenario scenario = load(text);
    EXPECT_EQ(scenario.seed, 7) << text;
    EXPECT_EQ(scenario.name, "a") << text;
  }
}

TEST(Document, ReadsUtf16OfEitherByteOrder) {
  std::string big = "\xfe\xff";
  std::string little = "\xff\xfe";
  for (const char letter : std::string_view("name: 'a '\r\nseed: 7\r\ndevices: []\r\n")) {
    big += {'\0', letter};
    little += {letter, '\0'};
  }
  EXPECT_EQ(load(big).seed, 7);
  EXPECT_EQ(load(little).seed, 7);
}

TEST(Document, AQuoteLeftOpenAtTheEndIsRefused) {
  expect_refused({{"seed: 1\nname: \"a\n", 2, "never closed"},
                  {"name: 'a\nseed: 1\n\n", 1, "never closed"},
                  {"seed: 1\r\nname: \"a\r\n", 2, "never closed"},
                  {"seed: 1\nname: \"\n", 2, "never closed"}});
  EXPECT_EQ(load("name: \"a \"\n").name, "a ");
}

TEST(Document, IdentifiesOtherKindsOfFile) {
  expect_refused({{"description: An NPU\nlatency: {dispatch: 1ms}", 1, "--device"},
                  {"cpu:\nlatency: {dispatch: 1ms}", 2, "indent it"},
                  {std::string("ab: \"TFL3\0\1\2", 12), 1, "the right file"}});
}

TEST(Document, ReadsNumbersAndUnitsAsPeopleTypeThem) {
  for (const char* count : {"1000", "1e3", "1_000", "'1000'", "+1000", "1000.0"})
    EXPECT_EQ(load_stream(fmt::format("count: {}", count)).count, 1000);
  for (const char* time :
       {"1500us", "1.5 ms", "1_500 µs", "1500 μs", "1.5MS", "1.5e-3s", "'1.5\u00a0ms'", ".0015 sec"}) {
    EXPECT_EQ(load_stream(fmt::format("start: {}", time)).start, 1500us) << time;
  }
  EXPECT_EQ(load("seed: 18446744073709551615").seed, UINT64_MAX);
  EXPECT_EQ(load_device("latency: {transfer: 8 Gbit/s}").latency.transfer->per_second, 1e9);
  EXPECT_EQ(load_device("latency: {transfer: 2 mib/s}").latency.transfer->per_second, 2 << 20);
  EXPECT_EQ(load_device("latency: {compute: 2 GMAC/s}").latency.compute.fallback->per_second, 4e9);
  EXPECT_EQ(load_device("caching: false").caching, Caching::kOff);
}

TEST(Document, OwnKeysAndEarlierMappingsOverrideMergedKeys) {
  const Scenario scenario = load(
      "x-a: &a {slots: 2, queue: 3}\nx-b: &b {slots: 4, feature_level: 5}\n"
      "devices: [{<<: [*a, *b], name: 推理, queue: 9}]");
  EXPECT_EQ(scenario.devices[0].name, "推理");
  EXPECT_EQ(scenario.devices[0].slots, 2);
  EXPECT_EQ(scenario.devices[0].queue, 9);
  EXPECT_EQ(scenario.devices[0].feature_level, FeatureLevel::k5);
}

TEST(Document, ErrorsNameTheLineAndTheCause) {
  expect_refused({
      {"seed: 1\nname: a\nseed: 2\n", 3, "the first is on line 1"},
      {"seed: 1\nSEED: 2\n", 2, "given twice"},
      {"devices:\n  - name: a\n    slot: 2\n", 3, "Did you mean 'slots'?"},
      {"devices:\n  - name: a\n    dispatch: 2ms\n", 3, "a key of 'latency'"},
      {"devices:\n  - name: a\n    slots:\n\n    queue: 1\n", 3, "not empty"},
      {"devices:\n\t- name: a\n", 2, "not tabs"},
      {"seed: 1\n\u00a0name: a\n", 2, "no-break space"},
      {"```yaml\nseed: 1\n```\n", 1, "Markdown"},
      {"name: \"a\nseed: 2\n", 1, "never closed"},
      {"# it's: \"fine\nname: \"a\nseed: 2\nclock: \"real\"\n", 2, "never closed"},
      {"name: \"two\n  lines\"\nseed: 'it''s\n\n", 3, "never closed"},
      {"devices: [{name:a}]", 1, "space after the colon"},
      {"seed: 1,000", 1, "decimals or thousands"},
      {"seed: != 3", 1, "in quotes"},
      {"seed: 1\n---\nseed: 2\n", 3, "second document"},
      {"name: caf\xe9 au lait", 1, "UTF-8"},
      {"\"\\e[2J\": 1", 1, "'\\x1b[2J'"},
      {"new_key: 1\nformat: 2", 2, "reads format 1"},
      {"cpu: {latency: {dispatch: 5}}", 1, "has no unit"},
      {"cpu: {latency: {dispatch: -5ms}}", 1, "from 0 to"},
      {"cpu: {latency: {dispatch: 1e30s}}", 1, "1000 h"},
      {"cpu: {latency: {transfer: 5 Gb/s}}", 1, "bits or bytes"},
      {"cpu: {latency: {compute: 0 GFLOPS}}", 1, "from 1 kFLOPS"},
      {"- a\n- b\n", 1, "must be a mapping"},
      {",", 0, "stray"},
  });
}

TEST(Document, RefusesWhatIsTooLarge) {
  std::string bomb = "x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n";
  for (int level = 1; level < 30; ++level)
    bomb += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  std::string tower = "x-0: &a0 [1]\n";
  for (int level = 1; level < 100; ++level) tower += fmt::format("x-{0}: &a{0} [*a{1}]\n", level, level - 1);
  expect_refused({{bomb, 10, "alias"},
                  {tower, 64, "nested"},
                  {"x-a: " + std::string(500, '[') + std::string(500, ']'), 1, "nested"},
                  {std::string(2'000'000, '['), 0, "more than 1000000 values"},
                  {"x-a: &a [*a]", 1, "holds it"}});
}

TEST(Override, ReachesEntriesByNameOrPositionAndLeavesAliasesAlone) {
  const std::string text =
      "devices: [{name: qti.dsp, latency: &l {dispatch: 1ms}}, {name: qti, latency: *l}]";
  const Scenario scenario =
      load(text,
           {parse_override("devices.qti.dsp.latency.dispatch=2ms"), parse_override("devices[1].slots = 3"),
            parse_override("devices.2={name: new}"), parse_override("devices.new.supports.except.0.rank=> 4"),
            parse_override("faults.0={device: qti, hang: forever}")});
  EXPECT_EQ(scenario.devices[0].latency.dispatch.mean(), 2ms);
  EXPECT_EQ(scenario.devices[1].latency.dispatch.mean(), 1ms);
  EXPECT_EQ(scenario.devices[1].slots, 3);
  EXPECT_EQ(scenario.devices[2].supports.except.at(0).rank->comparison, Comparison::kGreater);
  EXPECT_EQ(scenario.faults.size(), 1);
}

TEST(Override, AddsAnEntryByOneOfItsKeys) {
  const Scenario scenario =
      load("devices: [{name: npu}]", {{"devices.+.name", "gpu"}, {"devices.2.name", "dsp"}});
  EXPECT_EQ(scenario.devices.at(1).name, "gpu");
  EXPECT_EQ(scenario.devices.at(2).name, "dsp");
}

TEST(Override, AnErrorInAnOverrideNamesTheOverride) {
  const std::string text = "devices: [{name: npu}]";
  EXPECT_THAT(refusal(text, {{"devices.npu.slots", "two"}}),
              testing::StartsWith("--set devices.npu.slots=two: 'slots' must be"));
  EXPECT_THAT(refusal(text, {{"devices.npu.slot", "2"}}),
              testing::StartsWith("--set devices.npu.slot=2: unknown key"));
  EXPECT_THAT(refusal(text, {{"devices.nup.slots", "2"}}), HasSubstr("Did you mean 'npu'?"));
  EXPECT_THAT(refusal(text, {{"workload.app.count", "2"}}), HasSubstr("has no entry 'app'"));
  EXPECT_THAT(refusal(text, {{"devices.npu.name.x", "2"}}), HasSubstr("has no key 'x'"));
  EXPECT_THROW(parse_override("seed"), InputError);
}

TEST(ToYaml, MeansTheSameInAnotherFolder) {
  const ScratchFolder folder;
  std::filesystem::create_directories(folder.path() / "a b");
  std::filesystem::create_directories(folder.path() / "other");
  folder.write("a b/my.yaml", "slots: 5");
  ScenarioSource source = ScenarioSource::from_file(folder.write(
      "a b/s.yaml", kOneModel + "name: 'null'\ndevices: [{profile: my.yaml}, {profile: edge-npu}]\nworkload: "
                                "[{inputs: [[1, 2, 3, 4]], expect: {ok: '> 0'}}]"));
  source.overrides = {{"seed", "9"}, {"workload.0.expect.late", "!= 2"}};

  const Scenario moved = load_scenario(
      ScenarioSource::from_file(folder.write("other/s.yaml", to_yaml(source, folder.path() / "other"))));
  EXPECT_EQ(moved.name, "null");
  EXPECT_EQ(moved.seed, 9);
  EXPECT_EQ(moved.devices.at(0).slots, 5);
  EXPECT_EQ(moved.devices.at(1).name, "edge-npu");
  EXPECT_EQ(moved.workload.at(0).inputs->at(0).numbers(), (std::vector<double>{1, 2, 3, 4}));
  EXPECT_EQ(moved.workload.at(0).expect.at(1).bound.comparison, Comparison::kNotEqual);
}

}  // namespace
}  // namespace nnemu::test
