#include "emulator/analysis/compare/compare.h"

#include <gmock/gmock.h>

#include <sstream>

#include "emulator/models/loaded_model.h"
#include "emulator/report/recorder.h"

namespace nnemu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kPhone = R"(
seed: 5
cpu: {latency: {operations: {RELU: 10ms}}, power: {active: 3 W, idle: 0 W}}
devices: [{name: npu, latency: {prepare: 50ms, operations: {RELU: 2ms}}, power: {active: 1 W, idle: 0 W}}]
models:
  relu: {inputs: {x: {type: float32, shape: [4]}}, operations: [{op: RELU, inputs: [x], outputs: [y]}], outputs: [y]}
workload: [{name: app, count: 50, deadline: 5ms}]
)";

Grid grid_over(const std::vector<std::string>& variations, const std::vector<Override>& overrides = {}) {
  Grid grid{.variants = {{.source = {.text = kPhone, .file = "phone.yaml", .overrides = overrides}}}};
  for (const std::string& variation : variations) grid.vary(variation);
  return grid;
}

std::vector<std::string> values_in(const std::string& list) {
  std::vector<std::string> values;
  for (const Variant& variant : grid_over({"key=" + list}).variants) values.push_back(variant.labels[0]);
  return values;
}

std::string mistake_in(const std::vector<std::string>& variations) {
  try {
    compare(grid_over(variations));
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

TEST(Grid, SplitsOnlyAtCommasOutsideYamlValues) {
  EXPECT_THAT(values_in("1, 2 ms,>3"), ElementsAre("1", "2 ms", ">3"));
  EXPECT_THAT(values_in("[a, b],[],{c: [1,2], d: 3}"), ElementsAre("[a, b]", "[]", "{c: [1,2], d: 3}"));
  EXPECT_THAT(values_in(R"("a,\",b",'c'',]',it's,{e: "}, "})"),
              ElementsAre(R"("a,\",b")", "'c'',]'", "it's", R"({e: "}, "})"));
}

TEST(Grid, NamesTheOptionThatIsWrong) {
  EXPECT_THAT(mistake_in({"seed"}), HasSubstr("there is no '='"));
  EXPECT_THAT(mistake_in({"seed=1,,2"}), HasSubstr("a value is empty"));
  EXPECT_THAT(mistake_in({"seed=1,2", "SEED=3"}), HasSubstr("varied twice"));
  EXPECT_THAT(mistake_in({"devices.npu.slots=1,many"}), HasSubstr("--vary devices.npu.slots=many"));
  std::string many = "0";
  for (int value = 1; value <= 100; ++value) many += "," + std::to_string(value);
  EXPECT_THAT(mistake_in({"seed=" + many, "name=" + many}), HasSubstr("10,201 runs"));
}

TEST(Grid, ItsVariantsShareAModelUnlessTheyChangeIt) {
  const std::shared_ptr<ModelCache> cache = make_model_cache();
  const auto models_over = [&](const std::string& variation) {
    const Grid grid = grid_over({variation});
    return std::pair(load_scenario(grid.variants[0].source, cache.get()).workload[0].model,
                     load_scenario(grid.variants[1].source, cache.get()).workload[0].model);
  };
  const auto [one, same] = models_over("devices.npu.slots=1,2");
  EXPECT_EQ(one, same);
  const auto [narrow, wide] = models_over("models.relu.inputs.x.shape=[4],[8]");
  EXPECT_EQ(wide->model->operands[wide->model->inputs[0]].type.elements(), 8);
  EXPECT_EQ(narrow->model->operands[narrow->model->inputs[0]].type.elements(), 4);
}

TEST(Compare, ScoresEachVariantAndMarksTheBest) {
  const ComparisonReport comparison = compare(grid_over({"workload.app.devices=[npu],[cpu]"}));
  const auto& npu = comparison.rows.at(0).scores;
  const auto& cpu = comparison.rows.at(1).scores;
  EXPECT_EQ(npu[Criterion::kP99].value, 2e6);
  EXPECT_EQ(cpu[Criterion::kLate].value, 50);
  EXPECT_NEAR(cpu[Criterion::kEnergy].value.value(), 50 * 0.030, 1e-9);
  EXPECT_EQ(npu[Criterion::kFirstResult].value, 52e6);
  EXPECT_TRUE(npu[Criterion::kMean].best && npu[Criterion::kEnergy].best &&
              cpu[Criterion::kFirstResult].best);
  EXPECT_FALSE(cpu[Criterion::kMean].best || npu[Criterion::kFirstResult].best);
  EXPECT_FALSE(npu[Criterion::kFailed].best);  // No row is the best, because all are equal.
  EXPECT_THAT(summarize(comparison),
              HasSubstr("Verdict: devices=[npu] has the lowest mean latency, 2.00 ms"));
}

TEST(Compare, AFastRowWithFailedOrWrongResultsIsNotTheBest) {
  const ComparisonReport comparison = compare(
      grid_over({"faults=[{device: npu, call: execute, every: 1, from: 55ms, fail: GENERAL_FAILURE}],"
                 "[{device: npu, call: execute, corrupt: nan}],[{device: npu, call: execute, delay: 1ms}]"},
                {{"workload.app.devices", "[npu]"}}));
  for (const ComparisonRow& row : comparison.rows) {
    EXPECT_EQ(row.scores[Criterion::kMean].best, &row == &comparison.rows.back());
    EXPECT_EQ(row.passed, &row == &comparison.rows.back());
  }
}

TEST(Compare, MarksNothingInARowWithMoreBadResultsThanAnother) {
  for (const std::string effect : {"fail: GENERAL_FAILURE", "corrupt: nan"}) {
    const ComparisonReport comparison = compare(
        grid_over({"faults=[{nth: 7, " + effect + "}],[{delay: 1ms}]"}, {{"workload.app.devices", "[npu]"}}));
    for (const Score& score : comparison.rows.at(0).scores) EXPECT_FALSE(score.best) << effect;
  }
}

TEST(Compare, DoesNotMarkAStreamThatGainsFromAnothersFailure) {
  const ComparisonReport comparison = compare(
      grid_over({"workload.1.timeout=1us,1s"}, {{"workload.1", "{name: other, count: 50, devices: npu}"}}));
  const ComparisonRow& beside_failures = comparison.rows.at(0);
  ASSERT_LT(beside_failures.scores[Criterion::kMean].value,
            comparison.rows.at(1).scores[Criterion::kMean].value);
  for (const Score& score : beside_failures.scores) EXPECT_FALSE(score.best);
}

TEST(Compare, ShowsTheEnergyOfTheRunAndOfEachStream) {
  const ComparisonReport comparison =
      compare(grid_over({"workload.1.count=10,1000"},
                        {{"workload.app.devices", "cpu"}, {"workload.1", "{name: cheap, devices: npu}"}}));
  const auto& less = comparison.rows.at(0).scores;
  const auto& more = comparison.rows.at(1).scores;
  EXPECT_NEAR(less[Criterion::kEnergy].value.value_or(0), 1.5 + 0.02, 1e-9);
  EXPECT_NEAR(more[Criterion::kEnergy].value.value_or(0), 1.5 + 2, 1e-9);
  EXPECT_NEAR(more[Criterion::kStreamEnergy].value.value_or(0), 1.5, 1e-9);
  EXPECT_NEAR(comparison.rows.at(3).scores[Criterion::kStreamEnergy].value.value_or(0), 2, 1e-9);
  EXPECT_TRUE(less[Criterion::kEnergy].best);
  EXPECT_FALSE(more[Criterion::kEnergy].best);
  // This stream uses less energy only because it does less work.
  EXPECT_FALSE(comparison.rows.at(2).scores[Criterion::kStreamEnergy].best);
}

TEST(Compare, GivesEveryRowThePhonesCpuIfOneHasIt) {
  const ComparisonReport comparison = compare(grid_over({"devices.npu.profile=phone-gpu,edge-npu"},
                                                        {{"cpu", "{}"}, {"workload.app.devices", "cpu"}}));
  EXPECT_EQ(comparison.rows.at(0).stream.latency.mean, comparison.rows.at(1).stream.latency.mean);
}

TEST(Compare, SaysWhenTheFastestFailsAnExpectation) {
  const auto verdict_if = [](const char* first_result) {
    return compare(grid_over({"workload.app.devices=[npu],[cpu]"},
                             {{"workload.app.expect.first_result", first_result}}))
        .verdicts.at(0);
  };
  EXPECT_THAT(verdict_if("60ms"), testing::EndsWith("for the slowest."));
  EXPECT_THAT(verdict_if("20ms"), HasSubstr("passes all expectations is devices=[cpu], with 10.0 ms."));
  EXPECT_THAT(verdict_if("1ms"), HasSubstr("It fails an expectation."));
}

TEST(Compare, SaysWhichOfTheCloseRowsFailAnExpectation) {
  const std::string range = "{low: 0.1, high: 10, precisions: [float32]}";
  const ComparisonReport comparison =
      compare(grid_over({"workload.app.devices=[npu],[cpu]"}, {{"cpu.latency.accuracy", range},
                                                               {"devices.npu.latency.accuracy", range},
                                                               {"workload.app.expect.p99", "5ms"}}));
  EXPECT_THAT(comparison.verdicts.at(0),
              HasSubstr("[npu] (2.00 ms); devices=[cpu] (10.0 ms, but it fails an expectation)"));
}

TEST(Compare, SaysWhenNothingRan) {
  const ComparisonReport comparison = compare(grid_over({"cpu.slots=1,2"}, {{"workload.app.count", "0"}}));
  EXPECT_THAT(comparison.verdicts, ElementsAre("Verdict: there were no executions."));
}

TEST(Compare, OmitsFiguresThatWereNotMeasured) {
  const ComparisonReport comparison = compare(
      grid_over({"devices.npu.power=null"}, {{"values", "never"}, {"workload.app.deadline", "null"}}));
  EXPECT_EQ(comparison.rows.at(0).scores[Criterion::kLate].value, std::nullopt);
  EXPECT_EQ(comparison.rows.at(0).scores[Criterion::kEnergy].value, std::nullopt);
  EXPECT_EQ(comparison.rows[0].scores[Criterion::kWrong].value, std::nullopt);
  EXPECT_EQ(comparison.rows[0].scores[Criterion::kStreamEnergy].value, std::nullopt);
  EXPECT_EQ(comparison.notes.size(), 3);
  EXPECT_THAT(comparison.notes.back(), HasSubstr("Timing only"));
}

TEST(Compare, ComparesStreamsWithTheSameName) {
  const ComparisonReport comparison = compare(
      grid_over({"cpu.latency.operations.RELU=20ms,10ms"}, {{"workload.1", "{name: slow, devices: [cpu]}"}}));
  std::vector<std::string> rows;
  for (const ComparisonRow& row : comparison.rows)
    rows.push_back(row.stream.name + " " + row.labels[0] + (row.scores[Criterion::kMean].best ? "*" : ""));
  EXPECT_THAT(rows, ElementsAre("app 20ms", "app 10ms", "slow 20ms", "slow 10ms*"));
}

TEST(Compare, UsesTheSameDrawsAsARunOnAnyNumberOfThreads) {
  Grid grid = grid_over({"devices.npu.slots=1,2,3", "workload.app.mode=sync,async"},
                        {{"devices.npu.latency.dispatch", "{exponential: {mean: 1ms}}"}});
  const Duration mean = record_run(load_scenario(grid.variants[0].source)).streams[0].latency.mean;
  grid.variants.back().source.overrides.push_back({"seed", "6"});
  const auto json_on = [&](unsigned threads) {
    const ComparisonReport comparison = compare(grid, {threads});
    for (const ComparisonRow& row : comparison.rows) EXPECT_EQ(row.stream.latency.mean, mean);
    std::ostringstream out;
    write_json(comparison, out);
    return out.str();
  };
  EXPECT_EQ(json_on(1), json_on(4));

  const ComparisonReport seeds = compare(grid_over({"seed=5,6"}, grid.variants[0].source.overrides));
  EXPECT_NE(seeds.rows.at(0).stream.latency.mean, seeds.rows.at(1).stream.latency.mean);
}

TEST(Compare, VariesDelegates) {
  const ComparisonReport comparison =
      compare(grid_over({"workload.app.delegates=[],[nnapi],[gpu, nnapi],[{device: gpu, min_nodes: 2}]"},
                        {{"devices.1", "{name: gpu, access: direct, latency: {operations: {RELU: 1ms}}}"}}));
  std::vector<std::string> means;
  for (const ComparisonRow& row : comparison.rows) means.push_back(to_string(row.stream.latency.mean));
  EXPECT_THAT(means, ElementsAre("10.0 ms", "2.00 ms", "1.00 ms", "10.0 ms"));
}

// This is the grid that --device builds, in which devices are renamed after their positions during a run.
TEST(Compare, KeepsDelegatesAttachedToTheDevicesThatItCompares) {
  Grid grid = grid_over({"workload.app.delegates=[npu],[{device: nnapi, accelerator: npu}],[]"},
                        {{"devices.npu.access", "[nnapi, direct]"}});
  grid.draws_by_position = true;
  std::vector<std::string> delegates;
  std::vector<std::string> devices;
  for (const ComparisonRow& row : compare(grid).rows) {
    EXPECT_EQ(row.stream.ok, 50);
    delegates.push_back(row.stream.partitions.at(0).delegate);
    devices.push_back(row.stream.plan.at(0).device);
  }
  EXPECT_THAT(delegates, ElementsAre("npu", "nnapi", "cpu"));
  EXPECT_THAT(devices, ElementsAre("npu", "npu", "nnapi-reference"));
}

TEST(Compare, WritesUsersTextIntoCsvAsText) {
  ComparisonReport comparison = compare(grid_over({"name=a"}));
  const auto line_for = [&](const std::string& label) {
    comparison.rows[0].labels = {label};
    std::ostringstream out;
    write_csv(comparison, out);
    const std::string text = out.str().substr(out.str().find('\n') + 1);
    return text.substr(0, text.find(",app,50,"));
  };
  EXPECT_EQ(line_for("plain"), "plain");
  EXPECT_EQ(line_for(R"([a, "b"])"), R"("[a, ""b""]")");
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)"})
    EXPECT_EQ(line_for(formula), "'" + formula);
  EXPECT_EQ(line_for(" =1"), "\"' =1\"");
  EXPECT_THAT(line_for("\t=1\r\n=2"), testing::Not(testing::ContainsRegex("[\t\r\n]")));
}

}  // namespace
}  // namespace nnemu
