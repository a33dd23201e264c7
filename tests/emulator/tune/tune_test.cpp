#include "emulator/analysis/tune/tune.h"

#include <gmock/gmock.h>

#include <chrono>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "emulator/base/random.h"
#include "emulator/report/recorder.h"
#include "runtime/core/format.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using tune::Goal;
using tune::Tuning;

const std::string kSmallModels = R"(
models:
  a: {inputs: {x: {type: float32, shape: [8]}}, operations: [{op: RELU, inputs: [x], outputs: [y]}], outputs: [y]}
  b: {inputs: {x: {type: float32, shape: [8]}}, operations: [{op: TANH, inputs: [x], outputs: [y]}], outputs: [y]}
  c:
    inputs: {x: {type: float32, shape: [8]}}
    operations: [{op: RELU, inputs: [x], outputs: [t]}, {op: TANH, inputs: [t], outputs: [y]}]
    outputs: [y]
)";

// `a` takes 10 ms on the GPU and 4 ms on the NPU, and `b` takes 3 ms and 6 ms.
const std::string kTwoDevices = kSmallModels + R"(
cpu: {slots: 2, power: {active: 2 W}, latency: {operations: {RELU: 50ms, TANH: 50ms}}}
devices:
  - {name: gpu, access: direct, latency: {operations: {RELU: 10ms, TANH: 3ms}}, power: {active: 3 W}}
  - {name: npu, access: direct, latency: {operations: {RELU: 4ms, TANH: 6ms}}, power: {active: 1 W}}
)";
const std::string kCamera =
    kTwoDevices + "workload: [{name: camera, every: 25fps, count: 20, stages: [{model: a}, {model: b}]}]";

Tuning tuned(const std::string& yaml, const std::vector<std::string>& assignments = {},
             const tune::Settings& settings = {}) {
  ScenarioSource source{.text = yaml, .file = "test.yaml"};
  for (const std::string& assignment : assignments) source.overrides.push_back(parse_override(assignment));
  return tune::find_best(source, *make_model_cache(), settings);
}

std::vector<std::string> placement_of(const tune::Choice& choice) {
  std::vector<std::string> places;
  for (const tune::Assignment& assignment : choice.assignments) places.push_back(to_string(assignment));
  return places;
}

std::vector<std::string> chosen(const Tuning& tuning) {
  return tuning.passed() ? placement_of(tuning.choices.front()) : std::vector<std::string>();
}

Report run_chosen(const Tuning& tuning) { return record_run(load_scenario({tuning.scenario, "best.yaml"})); }

TEST(Tune, TheGoalIsLatencyUntilSomethingIsExpected) {
  EXPECT_THAT(chosen(tuned(kCamera)), ElementsAre("npu", "gpu"));
  EXPECT_THAT(chosen(tuned(kCamera, {"workload.0.expect.p99=20ms"})), ElementsAre("npu", "npu"));
  EXPECT_THAT(chosen(tuned(kCamera, {"workload.0.stages.b.expect.max=5ms"})), ElementsAre("npu", "gpu"));
  EXPECT_THAT(chosen(tuned(kCamera, {}, {.goal = Goal::kEnergy})), ElementsAre("npu", "npu"));
}

TEST(Tune, ShowsTheTradeOffAndTheScenarioAsWritten) {
  const Tuning tuning = tuned(kCamera, {"workload.0.expect.p99=20ms"});
  ASSERT_EQ(tuning.choices.size(), 3U);
  EXPECT_EQ(tuning.combinations, 9);
  EXPECT_TRUE(tuning.exhaustive);
  EXPECT_EQ(tuning.choices[0].figures.latency, 10ms);
  EXPECT_NEAR(*tuning.choices[0].figures.energy_joules, 20 * 0.010, 1e-9);
  EXPECT_EQ(tuning.choices[1].figures.latency, 7ms);
  EXPECT_NEAR(*tuning.choices[1].figures.energy_joules, 20 * 0.013, 1e-9);
  EXPECT_TRUE(tuning.choices[2].as_written);
  EXPECT_EQ(tuning.choices[2].figures.latency, 13ms);
}

TEST(Tune, ChoosesNothingIfTheExpectationsCannotBeMet) {
  const Tuning tuning = tuned(kCamera, {"workload.0.expect.p99=5ms"});
  EXPECT_FALSE(tuning.passed());
  EXPECT_THAT(tuning.scenario, IsEmpty());
  EXPECT_THAT(placement_of(tuning.choices.front()), ElementsAre("npu", "gpu"));
  EXPECT_THAT(tuning.choices.front().figures.failures, ElementsAre(HasSubstr("was 7.00 ms")));
}

TEST(Tune, LeavesTheBestScenarioAsItIs) {
  const Tuning again = tuned(tuned(kCamera).scenario);
  EXPECT_TRUE(again.choices.front().as_written);
  EXPECT_THAT(again.choices.front().overrides, IsEmpty());
}

TEST(Tune, SpreadsStreamsThatWouldQueueOnOneDevice) {
  const Tuning tuning = tuned(kTwoDevices + R"(workload:
      - {name: one, model: b, every: 20ms, count: 20}
      - {name: two, model: b, every: 20ms, count: 20}
      - {name: three, model: b, every: 20ms, count: 20})");
  EXPECT_THAT(chosen(tuning), testing::UnorderedElementsAre("gpu", "gpu", "npu"));
}

TEST(Tune, AvoidsADeviceThatThrottlesLateInTheRun) {
  const std::string hot = "devices.npu.heat={time_constant: 1 min, throttle: [{above: 0.08, slowdown: 5}]}";
  const auto for_duration = [&](const std::string& duration, const tune::Settings& settings) {
    return tuned(kCamera,
                 {hot, "workload.0.count=", "workload.0.duration=" + duration, "workload.0.expect.p99=15ms"},
                 settings);
  };
  EXPECT_THAT(chosen(for_duration("10s", {})), ElementsAre("npu", "npu"));
  EXPECT_THAT(chosen(for_duration("5 min", {})), ElementsAre("gpu", "gpu"));
  // With too few runs for every combination, the short runs must show the heat too.
  const Tuning rehearsed = for_duration("5 min", {.runs = 3});
  EXPECT_GT(rehearsed.short_runs, 0U);
  EXPECT_FALSE(rehearsed.exhaustive);
  EXPECT_THAT(chosen(rehearsed), ElementsAre("gpu", "gpu"));
}

TEST(Tune, NeverChoosesWrongValues) {
  const std::vector<std::string> rounds = {"devices.npu.numerics.float=float16", "workload.0.tolerance=0"};
  const std::vector<std::string> corrupts = {"faults=[{device: npu, nth: 17, corrupt: noise}]"};
  for (const std::vector<std::string>& cause : {rounds, corrupts}) {
    for (const char* more : {"seed=1", "values=never", "workload.0.expect={wrong: '<= 100', p99: 20ms}"}) {
      std::vector<std::string> assignments = cause;
      assignments.emplace_back(more);
      EXPECT_THAT(chosen(tuned(kCamera, assignments)), ElementsAre("gpu", "gpu")) << cause[0] << " " << more;
    }
  }
  EXPECT_THAT(tuned(kCamera, rounds).excluded.front().reason, HasSubstr("wrong values"));
  EXPECT_THAT(tuned(kCamera, corrupts).notes, Contains(HasSubstr("a fault corrupts")));
}

TEST(Tune, ChecksTheValuesOfTheDeviceThatTakesOverAfterAFailure) {
  const Tuning tuning = tuned(
      kCamera, {"faults=[{device: npu, nth: 3, fail: GENERAL_FAILURE}]", "devices.gpu.numerics.float=float16",
                "workload.0.tolerance=0", "workload.0.on_error={retry: 1, delegates: [gpu]}"});
  EXPECT_THAT(chosen(tuning), ElementsAre("cpu", "cpu"));
}

TEST(Tune, UncheckedValuesNeedPermissionAndAreMarked) {
  const Tuning tuning =
      tuned(kCamera, {"devices.npu.numerics.float=float16", "values=never"}, {.allow_unchecked = true});
  ASSERT_THAT(chosen(tuning), ElementsAre("npu", "gpu"));
  EXPECT_FALSE(tuning.choices[0].assignments[0].values_checked);
  EXPECT_TRUE(tuning.choices[0].assignments[1].values_checked);
  EXPECT_THAT(tuning.notes, Contains(HasSubstr("NOT checked")));
}

TEST(Tune, AllowsFloat16OnlyWhereItsValuesAreRight) {
  const std::string yaml = kSmallModels + R"(
cpu: {latency: {compute: 1 kFLOPS}}
devices:
  - name: gpu
    latency: {compute: {default: 10 kFLOPS, relaxed: 20 kFLOPS}}
    numerics: {float: float16, only_if_relaxed: true}
workload: [{name: loose, model: b}, {name: strict, model: b, tolerance: 0, start: 10s}])";
  for (const char* start : {"seed=0", "workload.strict.relaxed=true", "models.b.relaxed=true"}) {
    const Tuning tuning = tuned(yaml, {start});
    EXPECT_THAT(chosen(tuning), ElementsAre("gpu relaxed", "gpu")) << start;
    EXPECT_TRUE(run_chosen(tuning).passed) << start;
  }
  // A device that is faster in float16 rounds its values, even if the scenario does not say so.
  EXPECT_THAT(chosen(tuned(yaml, {"devices.gpu.numerics="})), ElementsAre("gpu relaxed", "gpu"));
}

TEST(Tune, ConvertsAModelOnlyOnRequestAndForAllItsStreams) {
  const std::string yaml =
      kTwoDevices + "workload: [{name: one, model: a}, {name: two, model: a, start: 1s}]";
  const std::vector<std::string> integers_only = {"devices.npu.supports.except=[{type: float32}]"};
  EXPECT_THAT(chosen(tuned(yaml, integers_only)), ElementsAre("gpu", "gpu"));
  const Tuning tuning = tuned(yaml, integers_only, {.precisions = {ModelPrecision::kInt8}});
  EXPECT_THAT(chosen(tuning), ElementsAre("npu int8", "npu int8"));
  EXPECT_EQ(tuning.combinations, 2 * 2 + 3 * 3);
  EXPECT_THAT(tuning.notes, Contains(HasSubstr("NOT checked")));
}

TEST(Tune, LimitsPartitionsAndChainsDelegates) {
  const std::string yaml = R"(
cpu: {latency: {operations: {RELU: 2ms, TANH: 9ms, LOGISTIC: 9ms}}}
devices:
  - {name: one, access: direct, supports: {operations: [RELU]}, latency: {dispatch: 3ms, operations: {RELU: 0}}}
  - {name: two, access: direct, supports: {operations: [TANH]}, latency: {operations: {TANH: 1ms}}}
  - {name: three, supports: {operations: [LOGISTIC]}, latency: {operations: {LOGISTIC: 1ms}}}
models:
  net:
    inputs: {t0: {type: float32, shape: [8]}}
    operations:
      - {op: RELU, inputs: [t0], outputs: [t1]}
      - {op: RELU, inputs: [t1], outputs: [t2]}
      - {op: TANH, inputs: [t2], outputs: [t3]}
      - {op: RELU, inputs: [t3], outputs: [t4]}
      - {op: LOGISTIC, inputs: [t4], outputs: [t5]}
    outputs: [t5]
workload: [{model: net}])";
  // The stream calls NNAPI as written. A call to `one` pays off for two nodes, and not for a single one.
  const Tuning tuning = tuned(yaml);
  EXPECT_EQ(run_chosen(tuning).streams[0].latency.mean, 3ms + 1ms + 2ms + 1ms);
  EXPECT_THAT(tuning.scenario, HasSubstr("max_partitions: 1"));
}

TEST(Tune, PlacesPrefillAndDecodeSeparately) {
  const Tuning tuning =
      tuned(kTwoDevices + "workload: [{count: 2, stages: [{name: llm, prefill: a, decode: b, tokens: 10}]}]");
  EXPECT_THAT(chosen(tuning), ElementsAre("npu", "gpu"));
  EXPECT_EQ(run_chosen(tuning).streams[0].latency.mean, 34ms);
}

TEST(Tune, WorkThatOnlyFailsIsNotTheCheapest) {
  const Tuning tuning =
      tuned(kCamera, {"faults=[{device: npu, fail: GENERAL_FAILURE}]", "workload.0.expect={failed: '>= 0'}"});
  EXPECT_THAT(chosen(tuning), ElementsAre("gpu", "gpu"));
}

TEST(Tune, SaysWhenTheChosenPlacementHasFailures) {
  const Tuning tuning =
      tuned(kCamera, {"faults=[{device: npu, call: execute, nth: 3, fail: GENERAL_FAILURE}]",
                      "workload.0.expect={failed: '>= 1'}"});
  EXPECT_THAT(tuning.notes, Contains(HasSubstr("gives no result in 1 of ")));
}

TEST(Tune, UsesLatencyIfNoEnergyIsKnown) {
  const Tuning tuning = tuned(
      kCamera, {"workload.0.expect.p99=20ms", "cpu.power=", "devices.gpu.power=", "devices.npu.power="});
  EXPECT_THAT(chosen(tuning), ElementsAre("npu", "gpu"));
  EXPECT_EQ(tuning.goal, Goal::kLatency);
  EXPECT_THAT(tuning.notes, Contains(HasSubstr("`power`")));
}

TEST(Tune, SaysWhenTheLeadIsWithinTheError) {
  const auto notes = [](const std::string& accuracy) {
    return tuned(kCamera,
                 {"devices.gpu.latency.accuracy=" + accuracy, "devices.npu.latency.accuracy=" + accuracy})
        .notes;
  };
  EXPECT_THAT(notes("{low: 0.5, high: 2}"), Contains(HasSubstr("within the error")));
  EXPECT_THAT(notes("{low: 0.95, high: 1.05}"), IsEmpty());
}

TEST(Tune, ComputesValuesIfTheTimingDependsOnThem) {
  // The loop runs 12 times, which makes the CPU slower than the device with its costly call.
  const Tuning tuning = tuned(R"(
cpu: {latency: {operations: {MUL: 2ms, LESS: 0, WHILE: 0}}}
devices: [{name: npu, latency: {dispatch: 15ms, operations: {MUL: 0, LESS: 0, WHILE: 0}}}]
models:
  main:
    inputs: {x: &one {type: float32, shape: [1]}}
    operations: [{op: WHILE, inputs: [is_small, grow, x], outputs: [y]}]
    outputs: [y]
  is_small: {inputs: {x: *one}, operations: [{op: LESS, inputs: [x, [100]], outputs: [y]}], outputs: [y]}
  grow: {inputs: {x: *one}, operations: [{op: MUL, inputs: [x, [1.5], 0], outputs: [y]}], outputs: [y]}
workload: [{model: main, inputs: [[1]], devices: [cpu]}])");
  EXPECT_THAT(chosen(tuning), ElementsAre("npu"));
  EXPECT_EQ(tuning.choices.front().figures.latency, run_chosen(tuning).streams[0].latency.mean);
}

// A small app with random devices, streams, faults and expectations.
class RandomApp {
 public:
  explicit RandomApp(std::uint64_t seed) : random_(seed, "tune", ""), is_direct_(seed % 2 == 0) {
    text_ = kSmallModels + fmt::format("seed: {}\ncpu: {{{}}}\ndevices:\n", seed, hardware(20));
    for (const char* name : {"gpu", "npu"}) add_device(name);
    if (random_.chance(0.3)) {
      text_ += fmt::format("faults: [{{device: npu, nth: {}, {}}}]\n", number(1, 9),
                           pick({"fail: GENERAL_FAILURE", "corrupt: nan", "delay: 30ms"}));
    }
    text_ += "workload:\n";
    random_.chance(0.6) ? add_pipeline() : add_stream("first");
    if (keys_.size() < (is_direct_ ? 3U : 2U)) add_stream("second");
  }

  const std::string& text() const { return text_; }

  double figure(const Report& report) const {
    double latency = 0;
    for (const StreamReport& stream : report.streams)
      latency += static_cast<double>(stream.latency.mean.count());
    return expects_ ? report.power.energy_joules.value() : latency;
  }

  // Loads and runs every list of devices or delegates for every model, with values.
  std::optional<double> best_by_brute_force() const {
    const std::vector<std::string> lists =
        is_direct_ ? std::vector<std::string>{"", "gpu", "npu", "gpu, npu", "npu, gpu"}
                   : std::vector<std::string>{"",         "cpu",      "gpu",      "npu",
                                              "gpu, npu", "gpu, cpu", "npu, cpu", "gpu, npu, cpu"};
    std::size_t count = 1;
    for (std::size_t at = 0; at < keys_.size(); ++at) count *= lists.size();
    const std::shared_ptr<ModelCache> models = make_model_cache();
    std::optional<double> best;
    for (std::size_t combination = 0; combination < count; ++combination) {
      ScenarioSource source{.text = text_, .file = "test.yaml"};
      std::size_t digits = combination;
      for (const std::string& key : keys_) {
        source.overrides.push_back(
            {key + (is_direct_ ? ".delegates" : ".devices"), "[" + lists[digits % lists.size()] + "]"});
        digits /= lists.size();
      }
      const Report report = record_run(load_scenario(source, models.get()));
      if (report.passed && (!best || figure(report) < *best)) best = figure(report);
    }
    return best;
  }

 private:
  std::uint64_t number(std::uint64_t min, std::uint64_t max) { return min + random_() % (max - min + 1); }
  std::string pick(const std::vector<std::string>& words) { return words[random_() % words.size()]; }

  std::string hardware(std::uint64_t slowest) {
    const std::vector<std::uint64_t> drawn = {number(1, 2),   number(1, 4),       number(0, 200),
                                              number(0, 900), number(1, slowest), number(1, slowest)};
    return fmt::format(
        "slots: {}, power: {{active: {} W, idle: {} mW}}, "
        "latency: {{dispatch: {{exponential: {{mean: {}us}}}}, operations: {{RELU: {}ms, TANH: {}ms}}}}",
        drawn[0], drawn[1], drawn[2], drawn[3] + 1, drawn[4], drawn[5]);
  }

  void add_device(const char* name) {
    std::string keys = hardware(10);
    keys += is_direct_ ? ", access: direct" : fmt::format(", performance: 0.{}", number(1, 9));
    if (random_.chance(0.3)) keys += fmt::format(", supports: {{except: [{}]}}", pick({"RELU", "TANH"}));
    if (random_.chance(0.3)) keys += ", heat: {time_constant: 50ms, throttle: [{above: 0.2, slowdown: 3}]}";
    if (random_.chance(0.2)) keys += ", numerics: {float: float16}";
    text_ += fmt::format("  - {{name: {}, {}}}\n", name, keys);
  }

  std::string stream_keys() {
    std::string keys = fmt::format("count: 10, every: {}ms", number(10, 30));
    keys += fmt::format(", tolerance: {}", pick({"0", "2%"}));
    if (!random_.chance(0.5)) return keys;
    expects_ = true;
    return keys + fmt::format(", expect: {{p99: {}ms, dropped: '<= 2'}}", number(8, 40));
  }

  void add_stream(const std::string& name) {
    const std::string model = pick({"a", "b", "c"});
    text_ += fmt::format("  - {{name: {}, model: {}, {}}}\n", name, model, stream_keys());
    keys_.push_back("workload." + name);
  }

  void add_pipeline() {
    text_ += fmt::format("  - {{name: camera, {}, stages: [{{name: resize, cpu: 1ms}}", stream_keys());
    for (const std::string name : {"one", "two"}) {
      const std::string model = pick({"a", "b", "c"});
      text_ += fmt::format(", {{name: {}, model: {}, {}}}", name, model,
                           pick({"repeat: 1", "repeat: 2", "every_nth: 3", "after: resize"}));
      keys_.push_back("workload.camera.stages." + name);
    }
    text_ += "]}\n";
  }

  Random random_;
  bool is_direct_;
  bool expects_ = false;
  std::string text_;
  std::vector<std::string> keys_;  // These select each stream and stage that runs a model.
};

TEST(Tune, EqualsBruteForceOnRandomApps) {
  int with_a_choice = 0;
  int improved = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const RandomApp app(seed);
    SCOPED_TRACE(app.text());
    const std::optional<double> best = app.best_by_brute_force();
    const Tuning tuning = tuned(app.text());
    ASSERT_EQ(tuning.passed(), best.has_value());
    if (!best) continue;
    const Report report = run_chosen(tuning);
    EXPECT_TRUE(report.passed);
    EXPECT_NEAR(app.figure(report), *best, 1e-9);
    ++with_a_choice;
    improved += tuning.choices.front().as_written ? 0 : 1;
  }
  // The apps must be neither all impossible nor all at their best already.
  EXPECT_GT(with_a_choice, 60);
  EXPECT_LT(with_a_choice, 100);
  EXPECT_GT(improved, 50);
}

TEST(Tune, ALocalSearchFindsTheBestOnAnyNumberOfThreads) {
  std::string yaml = kTwoDevices + "workload:\n";
  for (int at = 0; at < 6; ++at) {
    yaml += fmt::format("  - {{name: s{}, model: {}, every: {}ms, count: 8, expect: {{p99: 24ms}}}}\n", at,
                        "abc"[at % 3], 30 + 3 * at);
  }
  const Tuning all = tuned(yaml);
  ASSERT_TRUE(all.exhaustive && all.passed());
  const auto locally = [&](unsigned threads) { return tuned(yaml, {}, {.runs = 120, .threads = threads}); };
  const auto json_of = [](const Tuning& tuning) {
    std::ostringstream out;
    tune::write_json({&tuning, 1}, out);
    return out.str();
  };
  const Tuning local = locally(1);
  EXPECT_FALSE(local.exhaustive);
  EXPECT_EQ(local.runs, 120U);
  EXPECT_NEAR(*local.choices.front().figures.energy_joules, *all.choices.front().figures.energy_joules, 1e-9);
  EXPECT_EQ(json_of(local), json_of(locally(3)));
}

TEST(Tune, ShowsTheWholeNameOfAStageThatHasASlash) {
  const std::vector<Tuning> tunings = {tuned(kCamera, {"workload.0.stages.0.name=x/y"})};
  EXPECT_THAT(tune::summarize(tunings), HasSubstr("  x/y: npu, b: gpu"));
}

}  // namespace
}  // namespace nnemu::test
