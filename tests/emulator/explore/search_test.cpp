#include <gmock/gmock.h>

#include <atomic>

#include "emulator/analysis/explore/results/summary.h"
#include "emulator/report/recorder.h"
#include "tests/emulator/explore/searching.h"
#include "tests/support/files.h"

namespace nnemu::explore {
namespace {

using namespace testing;
const EffectKind kFail = kind_of(Fail());
const EffectKind kCrash = kind_of(Crash());
const EffectKind kHang = kind_of(Hang());
const EffectKind kDelay = kind_of(Delay());
const EffectKind kCorrupt = kind_of(Corrupt());
const EffectKind kMalformed = kind_of(Malformed());

const std::string kCamera = "workload: [{name: camera, model: add, count: 20}]";

Scenario shrunk(const Finding& finding) { return load_scenario({finding.scenario, "shrunk.yaml"}); }

std::vector<std::string> groups_in(const Exploration& exploration) {
  std::vector<std::string> groups;
  groups.reserve(exploration.findings.size());
  for (const Finding& finding : exploration.findings) groups.push_back(finding.group);
  return groups;
}

TEST(Search, FindsNothingWhereFallbackHandlesEveryFault) {
  const Exploration found = search(phone_with(kCamera), inventing({kCrash, kDelay}));
  EXPECT_THAT(groups_in(found), IsEmpty());
  EXPECT_EQ(found.runs, 60);
  EXPECT_EQ(found.trials, 1 + 59 * 3);
}

TEST(Search, ShrinksARareFaultToOneCallOfOneStream) {
  const Exploration found = search(phone_with(R"(
faults:
  - {device: npu, call: prepare, delay: 1ms}
  - {device: npu, probability: 0.001, crash: {restart: 1s}}
workload:
  - {name: other, model: spare, count: 50}
  - {name: camera, model: add, count: 200, devices: [npu]}
)"),
                                   {.runs = 40});
  ASSERT_THAT(groups_in(found), ElementsAre("failed too high when npu crashes while executing"));
  const Finding& finding = found.findings[0];
  EXPECT_THAT(finding.faults, ElementsAre("{device: npu, call: execute, nth: 1, crash: {restart: 1s}}"));
  EXPECT_TRUE(finding.reproduced);
  EXPECT_THAT(finding.runs, AllOf(Gt(1), Lt(40)));

  const Scenario scenario = shrunk(finding);
  EXPECT_THAT(scenario.workload,
              ElementsAre(AllOf(Field(&StreamSpec::name, "camera"), Field(&StreamSpec::count, 1))));
  EXPECT_THAT(scenario.models, ElementsAre(Key("add")));
  EXPECT_FALSE(record_run(scenario).passed);
}

TEST(Search, FindsThatAFrameworkAppFailsWithItsDirectDeviceUnlessItDropsTheDelegate) {
  ScenarioSource source = phone_with(kCamera);
  source.overrides = {{"devices.npu.access", "direct"}};
  const Exploration found = search(source, inventing({kFail, kCrash}));
  ASSERT_THAT(found.findings, Not(IsEmpty()));
  for (const Finding& finding : found.findings) {
    const Scenario scenario = shrunk(finding);
    EXPECT_TRUE(finding.reproduced) << finding.group;
    EXPECT_EQ(scenario.workload.at(0).framework, Framework::kTflite);
    EXPECT_GT(record_run(scenario).streams.at(0).failed, 0) << finding.group;
  }

  source.overrides.push_back({"workload.camera.on_error", "{retry: 1, delegates: []}"});
  EXPECT_THAT(groups_in(search(source, inventing({kFail, kCrash, kDelay}))), IsEmpty());
}

TEST(Search, KeepsTheSeedOfAFailureThatNeedsNoFault) {
  ScenarioSource source = phone_with("workload: [{model: add, count: 20, expect: {max: '< 6ms'}}]");
  source.overrides = {{"devices.npu.latency.dispatch", "{exponential: {mean: 1ms}}"}};
  const Exploration found = search(source, {.runs = 60});
  ASSERT_THAT(groups_in(found), ElementsAre("max too high in add"));
  Scenario scenario = shrunk(found.findings[0]);
  EXPECT_EQ(scenario.seed, found.findings[0].first_run);
  EXPECT_FALSE(record_run(scenario).passed);
  --scenario.workload[0].count;
  EXPECT_TRUE(scenario.workload[0].count == 0 || record_run(scenario).passed);
}

TEST(Search, TargetsCallsThatOnlyHappenAfterAFault) {
  Settings settings = inventing({kCrash});
  settings.generation->targets = {"npu", "cpu"};
  const Exploration found = search(phone_with(kCamera), settings);
  EXPECT_THAT(found.findings,
              Contains(Field(&Finding::faults,
                             ElementsAre("{device: npu, call: execute, nth: 1, crash: {}}",
                                         "{device: nnapi-reference, call: execute, nth: 1, crash: {}}"))));
  settings.generation->max_faults = 1;
  EXPECT_THAT(search(phone_with(kCamera), settings).findings, IsEmpty());
}

TEST(Search, SaysEveryCallRatherThanListingThemAll) {
  const Exploration found = search(phone_with(R"(
faults: [{device: npu, probability: 0.9, fail: GENERAL_FAILURE}]
workload: [{model: add, count: 30, expect: {fallbacks: '<= 5'}}]
)"),
                                   {.runs = 1});
  ASSERT_THAT(found.findings, SizeIs(1));
  EXPECT_THAT(found.findings[0].faults, ElementsAre("{device: npu, call: execute, fail: GENERAL_FAILURE}"));
  EXPECT_EQ(found.findings[0].executions, 6);
}

TEST(Search, ReportsEachCauseOnceAndTheInevitableOnesLast) {
  const Exploration found = search(phone_with(R"(
workload:
  - {name: camera, model: add, count: 5, devices: [npu]}
  - {name: voice, model: add, count: 5, devices: [npu]}
)"),
                                   inventing({kFail, kCrash, kHang, kCorrupt, kMalformed}, 150));
  EXPECT_THAT(groups_in(found),
              UnorderedElementsAre("failed too high when npu fails while compiling",
                                   "failed too high when npu fails while executing",
                                   "stuck too high when npu hangs while compiling",
                                   "stuck too high when npu hangs while executing",
                                   "wrong too high when npu corrupts values while executing"));
  for (std::size_t at = 0; at < found.findings.size(); ++at) {
    EXPECT_EQ(found.findings[at].inevitable, at >= 2);
    EXPECT_EQ(found.findings[at].executions, 1);
    EXPECT_FALSE(record_run(shrunk(found.findings[at])).passed);
  }
}

TEST(Search, FindsTheShortestDelayThatFailsAnExpectation) {
  const Exploration found =
      search(phone_with("workload: [{model: add, count: 9, expect: {max: '< 15ms'}}]"), inventing({kDelay}));
  ASSERT_THAT(found.findings, SizeIs(1));
  EXPECT_THAT(found.findings[0].faults, ElementsAre("{device: npu, call: execute, nth: 1, delay: 20ms}"));
}

TEST(Search, FindsAFailureThatNeedsSimultaneousEventsInAnotherOrder) {
  const Exploration found = search(phone_with(R"(
workload:
  - {name: first, model: add, expect: {max: '< 1500us'}}
  - {name: second, model: add}
)"),
                                   inventing({kDelay}));
  const auto finding = std::ranges::find(found.findings, "max too high in first", &Finding::group);
  ASSERT_NE(finding, found.findings.end());
  EXPECT_TRUE(finding->shuffled);
  EXPECT_FALSE(record_run(shrunk(*finding)).passed);
}

TEST(Search, DoesNotShrinkToAWorkloadThatFailsByBeingShort) {
  const Exploration counted = search(
      phone_with(
          "workload: [{model: add, count: 12, devices: [npu], expect: {failed: '<= 12', ok: '>= 10'}}]"),
      inventing({kCrash}));
  ASSERT_THAT(counted.findings, Not(IsEmpty()));
  EXPECT_THAT(counted.findings,
              Each(AllOf(Field(&Finding::executions, 10), Field(&Finding::faults, SizeIs(1)))));

  ScenarioSource cold = phone_with("workload: [{model: add, count: 20, expect: {mean: '< 2ms'}}]");
  cold.overrides = {{"devices.npu.latency.wake_up", "{after_idle: 1s, takes: 5ms}"}};
  const Exploration slow = search(cold, inventing({kDelay}));
  ASSERT_THAT(slow.findings, SizeIs(1));
  EXPECT_EQ(slow.findings[0].executions, 6);
  EXPECT_THAT(slow.findings[0].faults, SizeIs(1));
}

TEST(Search, KeepsTheFaultsThatAnExpectationReliesOn) {
  const Exploration found = search(phone_with(R"(
faults: [{device: npu, probability: 0.2, fail: GENERAL_FAILURE}]
workload: [{model: add, count: 12, expect: {fallbacks: '>= 1'}}]
)"),
                                   {.runs = 100});
  ASSERT_THAT(found.findings, SizeIs(1));
  EXPECT_THAT(found.findings[0].faults, ElementsAre(HasSubstr("probability: 0.2")));
}

TEST(Search, ShortensALaterStageWithItsEarlierStage) {
  const Exploration found = search(phone_with(R"(
faults: [{device: npu, call: fence, nth: 12, fail: GENERAL_FAILURE}]
workload:
  - {name: lead, model: add, count: 10, mode: fenced, expect: {failed: '<= 100%'}}
  - {name: follow, model: add, count: 9, mode: fenced, after: lead}
)"),
                                   {.runs = 1});
  ASSERT_THAT(found.findings, SizeIs(1));
  EXPECT_EQ(found.findings[0].executions, 2);
}

TEST(Search, FindsNewFailuresInAScenarioThatAlreadyFails) {
  const Exploration found =
      search(phone_with("workload: [{model: add, count: 5, expect: {min: '< 1us'}}]"), inventing({kCorrupt}));
  EXPECT_THAT(groups_in(found), Contains(StartsWith("wrong too high")));
  EXPECT_THAT(found.findings,
              Contains(AllOf(Field(&Finding::group, "min too high in add"), Field(&Finding::first_run, 0))));
}

TEST(Search, EndsEarlyWhenAsked) {
  Settings settings = inventing({kHang});
  settings.fail_fast = true;
  const Exploration first = search(phone_with(kCamera), settings, {}, {.threads = 3});
  EXPECT_EQ(first.runs, 2);
  EXPECT_EQ(first.failed_runs(), 1);

  std::atomic<bool> stop = false;
  const SearchOptions impatient{
      .stop_searching = [&] { return stop.load(); },
      .progress = [&](auto, std::uint64_t done, auto) { stop = stop || done == 5; }};
  const Exploration cut = search(phone_with(kCamera), inventing({kHang}), {}, impatient);
  EXPECT_TRUE(cut.interrupted);
  EXPECT_EQ(cut.runs, 5);
  EXPECT_THAT(cut.findings, AllOf(Not(IsEmpty()), Each(Field(&Finding::executions, 1))));
}

TEST(Search, LeavesTheScenariosCacheDirectoryAlone) {
  const test::ScratchFolder folder;
  ScenarioSource source = phone_with("cache_directory: kept\nworkload: [{model: add, cache: true}]");
  source.folder = folder.path();
  EXPECT_EQ(search(source, {.runs = 3}).runs, 3);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Search, RefusesWhatItCannotExplore) {
  EXPECT_THAT([] { search(phone_with(""), {}); }, ThrowsMessage<InputError>(HasSubstr("no workload")));
  EXPECT_THAT([] { search(phone_with("workload: [{model: add, cuont: 1}]"), {}); },
              ThrowsMessage<InputError>(HasSubstr("phone.yaml:10")));
  Settings settings = inventing({kCorrupt});
  settings.generation->targets = {"cpu"};
  EXPECT_THAT([&] { search(phone_with(kCamera), settings); },
              ThrowsMessage<InputError>(HasSubstr("do not apply to any call")));
  settings.generation->targets = {"npuu"};
  EXPECT_THAT([&] { search(phone_with(kCamera), settings); }, ThrowsMessage<InputError>(HasSubstr("'npu'")));
}

TEST(Search, ViolatesNoInvariantInTheStressScenario) {
  Settings settings = inventing(all_effects(), 300);
  settings.generation->targets = {"npu", "gpu", "dsp", "old", "cpu"};
  const auto source = ScenarioSource::from_file(test::source_folder() / "scenarios/stress.yaml");
  const Exploration found = search(source, settings, {}, {.threads = 2});
  EXPECT_TRUE(found.findings.empty()) << summarize(found, {}, {});
}

TEST(Search, ReportsARunThatExceedsALimitAndContinues) {
  // After a crash, each execution waits 1,000 hours for each of its retries.
  ScenarioSource source =
      phone_with("workload: [{model: add, devices: [npu], on_error: {retry: 3000, backoff: 1000h}}]");
  const Exploration found = search(source, inventing({kCrash}, 10));
  EXPECT_EQ(found.runs, 10);
  EXPECT_THAT(groups_in(found), Contains("a limit is passed when npu crashes while executing"));
  EXPECT_THAT(summarize(found, {}, {}), HasSubstr("292 years"));

  source.overrides = {{"faults", "[{crash: {}}]"}};
  EXPECT_THAT([&] { search(source, {}); }, ThrowsMessage<InputError>(HasSubstr("292 years")));
}

TEST(Search, MergesOnlyFindingsOfTheSameBugInAProgram) {
  Exploration found;
  const auto add = [&](const std::string& cause, std::vector<std::string> fault_kinds,
                       const std::string& output) {
    found.findings.push_back({.runs = 1,
                              .first_run = found.findings.size(),
                              .symptom = {Symptom::Kind::kProgram, "exited with status 1"},
                              .cause = cause,
                              .fault_kinds = std::move(fault_kinds),
                              .output = output});
  };
  add("roundabout", {"a", "b"}, "");
  add("direct", {"b"}, "");
  add("other mishap", {"c"}, "");
  add("other output", {"b"}, "oops");
  arrange_findings(found);
  EXPECT_THAT(found.findings,
              ElementsAre(AllOf(Field(&Finding::cause, "direct"), Field(&Finding::runs, 2),
                                Field(&Finding::other_causes, ElementsAre("roundabout"))),
                          Field(&Finding::cause, "other mishap"), Field(&Finding::cause, "other output")));
}

}  // namespace
}  // namespace nnemu::explore
