#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "emulator/analysis/calibrate/logs/log_line.h"
#include "runtime/core/format.h"
#include "tests/emulator/calibrate/logged_rows.h"

namespace nnemu::calibrate {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// The second row keeps the table valid when the first cannot be fitted.
Measurement row_with(const std::string& log) {
  return rows_with_logs("model,log,latency_ms\nnet.yaml,0.log,\nnet.yaml,,1", {log}).front();
}

const std::string kTiming =
    "Initialized session in 20.5ms.\n"
    "count=9 first=5000 curr=1100 min=1000 max=5000 avg=1500 std=900\n\n"
    "count=50 first=1010 curr=990 min=900 max=1300 avg=1000 std=100\n\n"
    "Inference timings in us: Init: 20500, First inference: 5000, Warmup (avg): 1500, Inference (avg): "
    "1000\n";

struct ProfileRow {
  std::string type;
  double milliseconds = 0;
  std::string name;
  int calls = 1;
};

const std::vector<ProfileRow> kNodeRows = {{"CONV_2D", 0.3, "[a]:0"},           {"ADD", 0.05, "[b]:1"},
                                           {"DEPTHWISE_CONV_2D", 0.2, "[c]:2"}, {"TANH", 0.04, "[d]:3"},
                                           {"CONV_2D", 0.31, "[e]:4"},          {"LOGISTIC", 0.06, "[y]:5"}};
constexpr std::string_view kNodeTimes = "0: 300, 1: 50, 2: 200, 3: 40, 4: 310, 5: 60";

struct TableForm {
  std::string header;
  std::string
      row;  // Its arguments are the type, the time, the cumulative percentage, the calls and the name.
};
const TableForm kCurrentForm = {
    "\t[node type]\t[first]\t[avg ms]\t[%]\t[cdf%]\t[mem KB]\t[times called]\t[Name]",
    "\t{:>40}\t 9.999\t{:9.3f}\t 1.000%\t{:7.3f}%\t 0.000\t{:9}\t{}\n"};

std::string profile_of(const std::vector<ProfileRow>& rows, const TableForm& form = kCurrentForm) {
  const auto table = [&](std::string_view title, const std::vector<ProfileRow>& listed) {
    std::string text = fmt::format("====== {} ======\n{}\n", title, form.header);
    double percent = 0;
    for (const ProfileRow& row : listed) {
      percent += 100.0 / static_cast<double>(listed.size());
      text += fmt::format(fmt::runtime(form.row), row.type, row.milliseconds, percent, row.calls, row.name);
    }
    return text + "\n";
  };
  return "Profiling Info for Benchmark Initialization:\n" +
         table("Run Order", {{"AllocateTensors", 7, "AllocateTensors/0"}}) +
         "Timings (microseconds): count=1 curr=7000\n\nOperator-wise Profiling Info for Regular Benchmark "
         "Runs:\n" +
         table("Run Order", rows) + table("Top by Computation Time", {rows.front()}) +
         "Timings (microseconds): count=50 first=990 curr=950 min=900 max=1200 avg=960 std=48\nMemory "
         "(bytes): count=0\n";
}

const std::string kGpuSplit =
    "INFO: Created TensorFlow Lite delegate for GPU.\n"
    "ERROR: Following operations are not supported by GPU delegate:\n"
    "TANH: Operation is not supported.\n"
    "3 operations will run on the GPU, and the remaining 3 operations will run on the CPU.\n"
    "VERBOSE: Replacing 3 out of 6 node(s) with delegate (TfLiteGpuDelegateV2) node, yielding 2 partitions "
    "for subgraph 0.\n";

TEST(TextLog, GivesLatencyStartUpAndSpread) {
  const Measurement row = row_with(kTiming);
  EXPECT_EQ(row.latency, 1e6);
  EXPECT_EQ(row.start_up, 24.5e6);
  EXPECT_NEAR(row.spread.value_or(0), 0.1, 1e-3);
  EXPECT_THAT(row.kernels, IsEmpty());
  EXPECT_FALSE(row.delegation);
}

TEST(TextLog, PrefersTheMedianAndPercentiles) {
  const Measurement row = row_with(
      "count=1 curr=9000\ncount=50 first=1 curr=1 min=1 max=9 avg=1400 std=800 p5=900 median=1000 "
      "p95=1250\n");
  EXPECT_EQ(row.latency, 1e6);
  EXPECT_NEAR(row.spread.value_or(0), std::log(1250.0 / 900) / 3.29, 1e-9);
}

TEST(TextLog, ReadsTheSummariesOfOlderVersions) {
  for (const char* log : {"Average inference timings in us: Warmup: 9000, Init: 3000, no stats: 1.25e+06",
                          "Average inference timings in us: Warmup: 9000, Init: 3000, Inference: 1250000"}) {
    EXPECT_EQ(row_with(log).latency, 1.25e9) << log;
    EXPECT_EQ(row_with(log).start_up, 3e6) << log;
  }
}

TEST(TextLog, ReadsEveryLayoutOfTheProfile) {
  const TableForm forms[] = {
      kCurrentForm,
      {"[node type] [start] [first] [avg ms] [%] [cdf%] [mem KB] [times called] [Name]",
       "{} 5.5 9.9 {} 1% {}% 0.0 {} {}\n"},
      {"[node type] [start] [first] [avg ms] [%] [cdf%] [mem KB] [Name]",
       "{0} 5.5 9.9 {1} 1% {2}% 0.0 {4:.3}\n"},
      {"node type, first, avg_ms, %, cdf%, mem KB, times called, name", "{}, 9.9, {}, 1%, {}%, 0, {}, {}\n"}};
  for (const TableForm& form : forms) {
    const Measurement alone = row_with(profile_of(kNodeRows, form));
    EXPECT_EQ(kernels_of(alone), kNodeTimes) << form.header;
    EXPECT_EQ(alone.latency, 960e3);
    EXPECT_EQ(alone.start_up, 7e6);
    EXPECT_EQ(alone.unit, "cpu");
    EXPECT_EQ(row_with(kTiming + profile_of(kNodeRows, form)).latency, 1e6);
  }
}

TEST(TextLog, MeansTheSameHoweverItWasCaptured) {
  const std::string log =
      kGpuSplit + kTiming +
      profile_of({{"TfLiteGpuDelegateV2", 0.5, "[c]:6"}, kNodeRows[3], kNodeRows[4], kNodeRows[5]});
  for (const char* prefix :
       {"", "INFO: ", "I/tflite  ( 4711): ", "I/tflite: ", "\x1b[38;5;40mI/tflite:\u00a0",
        "I tflite  : ", "05-31 10:31:13.006  4711  4711 I tflite  : ",
        "05-31 10:31:13.006 E/tflite  ( 4711): ", "2024-05-31 10:31:13.006 4711-4711/com.example I/tflite: ",
        "2024-05-31 10:31:13.006  4711-4711  tflite   com.example   I  "}) {
    for (const char* end :
         {"\n", "\r\n", "\r\r\n", "\r", "\n05-31 10:31:13.007  99  99 D wifi: ADD network 5% 6% up\n"}) {
      std::string captured = "\xef\xbb\xbf";
      for (const std::string_view line : words_of(log, "\n"))
        captured += fmt::format("{}{}{}", prefix, line, end);
      const Measurement row = row_with(captured);
      EXPECT_EQ(kernels_of(row), "3: 40, 4: 310, 5: 60, 0+1+2 on device: 500") << prefix << end;
      EXPECT_EQ(row.start_up, 24.5e6);
      EXPECT_THAT(row.delegation.value_or(Delegation{}).unsupported, ElementsAre("TANH"));
    }
  }
}

TEST(TextLog, MatchesXnnpacksKernelsByOrder) {
  std::vector<ProfileRow> rows = {
      {"Convolution (NHWC, F32) GEMM", 0.3, "Delegate/Convolution (NHWC, F32) GEMM:0"},
      {"Add (ND, F32)", 0.05, "Delegate/Add (ND, F32):1"},
      {"Convolution (NHWC, F32) DWConv", 0.2, "Delegate/Convolution (NHWC, F32) DWConv:2"},
      {"Fully Connected (NC, F32) GEMM", 0.31, "Delegate/Fully Connected (NC, F32) GEMM:3"},
      kNodeRows[5]};
  const std::string lines =
      "Replacing 5 out of 6 node(s) with delegate (TfLiteXNNPackDelegate) node\n" + kTiming;
  EXPECT_EQ(kernels_of(row_with(lines + profile_of(rows))), "5: 60, 0: 300, 1: 50, 2+3: 200, 4: 310");
  EXPECT_FALSE(row_with(lines + profile_of(rows)).delegation);

  rows.push_back({"TfLiteXNNPackDelegate", 0.9, "[e]:6"});
  EXPECT_EQ(kernels_of(row_with(lines + profile_of(rows))), "5: 60, 0: 300, 1: 50, 2+3: 200, 4: 310");

  // The rows of several partitions are merged, so only their sum can be used.
  rows[0].calls = 2;
  rows.erase(rows.begin() + 3);
  EXPECT_EQ(kernels_of(row_with(lines + profile_of(rows))), "5: 60, 0+1+2+3+4: 850");
}

TEST(TextLog, FindsPartitionsFromTheirOutputs) {
  const Measurement row = row_with(kTiming + profile_of({{"TfLiteNnapiDelegate", 0.5, "[c]:6"},
                                                         kNodeRows[3],
                                                         {"TfLiteNnapiDelegate", 0.4, "[y]:7"}}));
  EXPECT_EQ(kernels_of(row), "3: 40, 0+1+2 on device: 500, 4+5 on device: 400");
  const Delegation delegation = row.delegation.value_or(Delegation{});
  EXPECT_EQ(delegation.partitions, 2U);
  EXPECT_THAT(numbers_of(delegation.cpu_nodes), ElementsAre(3));
  EXPECT_THAT(delegation.unsupported, ElementsAre("TANH"));
  EXPECT_EQ(row.unit, "npu");
}

TEST(TextLog, NodesBeyondTheLimitOnPartitionsAreNotUnsupported) {
  const Measurement row =
      row_with(kTiming +
               profile_of({{"TfLiteGpuDelegateV2", 0.5, "[c]:6"}, kNodeRows[3], kNodeRows[4], kNodeRows[5]}));
  EXPECT_THAT(row.delegation.value_or(Delegation{}).unsupported, ElementsAre("TANH"));
}

TEST(TextLog, DeducesThePlacementFromTheDelegatesLines) {
  const std::string refusal =
      "WARNING: Operator TANH (v1) refused by NNAPI delegate: Unsupported operation type.\n";
  const struct {
    std::string lines;
    std::vector<std::size_t> cpu_nodes;
    std::size_t partitions;
  } cases[] = {
      {kGpuSplit, {3, 4, 5}, 1},
      {kGpuSplit + "Replacing 3 out of 4 node(s) with delegate (TfLiteXNNPackDelegate) node\n", {3, 4, 5}, 1},
      {refusal +
           "Replacing 5 out of 6 node(s) with delegate (TfLiteNnapiDelegate) node, yielding 3 partitions.\n",
       {3},
       2},
      {"Next operations are not supported by GPU delegate:\nADD: no\nFirst 1 operations will run on the GPU, "
       "and the remaining 5 on the CPU.\n",
       {1, 2, 3, 4, 5},
       1},
      {"INFO: TfLiteHexagonDelegate delegate: 6 nodes delegated out of 6 nodes with 1 partitions.\n", {}, 1},
      {"Explicitly applied GPU delegate, and the model graph will be completely executed by the delegate.\n",
       {},
       1},
      {"Use nnapi : [1]\n", {}, 1},
  };
  for (const auto& [lines, cpu_nodes, partitions] : cases) {
    const Measurement row = row_with(lines + kTiming);
    ASSERT_TRUE(row.delegation) << lines;
    EXPECT_TRUE(row.is_fitted()) << lines;
    EXPECT_EQ(numbers_of(row.delegation.value_or(Delegation{}).cpu_nodes), cpu_nodes) << lines;
    EXPECT_EQ(row.delegation.value_or(Delegation{}).partitions, partitions) << lines;
  }
}

TEST(TextLog, ARunWithAnUnknownOrEmptyShareIsNotFitted) {
  for (const std::string lines : {
           "EthosuDelegate: 4 nodes delegated out of 6 nodes with 2 partitions.\n",
           "Explicitly applied NNAPI delegate, and the model graph will be partially executed by the "
           "delegate w/ 1 delegate kernels.\n",
           "Though NNAPI delegate is explicitly applied, the model graph will not be executed by the "
           "delegate.\n",
           "Replacing 6 node(s) with delegate (TfLiteGpuDelegateV2) node\nERROR: Restored original execution "
           "plan after delegate application failure.\n",
       }) {
    EXPECT_FALSE(row_with(lines + kTiming).is_fitted()) << lines;
    EXPECT_THAT(row_with(lines + kTiming).notes, SizeIs(1)) << lines;
    EXPECT_THAT(refusal_of("model,log\nnet.yaml,0.log", {lines + kTiming}),
                HasSubstr("t.csv:2: no row can be fitted"));
  }
}

TEST(TextLog, AProfileThatIsCutOffLeavesTheTotal) {
  const std::string log = kTiming + profile_of(kNodeRows);
  const Measurement row = row_with(log.substr(0, log.find("TANH")));
  EXPECT_EQ(row.latency, 1e6);
  EXPECT_THAT(row.kernels, IsEmpty());
  EXPECT_THAT(row.notes, SizeIs(1));
}

TEST(TextLog, TheTablesLatencyComesFirst) {
  const char* csv = "model,log,latency_us\nnet.yaml,0.log,480";
  EXPECT_EQ(rows_with_logs(csv, {kGpuSplit}).front().latency, 480e3);
  EXPECT_EQ(kernels_of(rows_with_logs(csv, {profile_of(kNodeRows)}).front()),
            "0: 150, 1: 25, 2: 100, 3: 20, 4: 155, 5: 30");
}

TEST(TextLog, MustBeOfTheRowsModel) {
  const std::filesystem::path model =
      test::source_folder() / "tests/emulator/calibrate/int8_with_float_input.tflite";
  const std::string csv = fmt::format("model,log\n{},0.log", model.string());
  const auto run_of = [](std::string_view name, double bytes, std::string_view timing) {
    return fmt::format("Graph: [/data/{}]\nThe input model file size (MB): {:g}\n{}", name, bytes / 1e6,
                       timing);
  };
  const std::string own =
      run_of("renamed.tflite", static_cast<double>(std::filesystem::file_size(model)), kTiming);
  const std::string other =
      run_of("other.tflite", 4e6, "Inference timings in us: Init: 1, Inference (avg): 7\n");
  EXPECT_EQ(rows_with_logs(csv, {other + own + other}).front().latency, 1e6);
  for (const std::string& log : {other, other + other, kGpuSplit + kTiming, kTiming + profile_of(kNodeRows)})
    EXPECT_THAT(refusal_of(csv, {log}),
                testing::ContainsRegex("t.csv:2: .*0.log is the log of another model"))
        << log;
  EXPECT_THAT(refusal_of(csv, {own + own}), HasSubstr("0.log:9: a second run"));
}

TEST(TextLog, WhatCannotBeUsedIsNamed) {
  const std::string csv = "model,log\nnet.yaml,0.log";
  EXPECT_THAT(refusal_of(csv, {""}), HasSubstr("0.log: this log has no timing"));
  EXPECT_THAT(refusal_of(csv, {"count=9 first=5 curr=1 min=1 max=5 avg=2 std=1\n"}),
              HasSubstr("has no timing"));
  EXPECT_THAT(refusal_of(csv, {kGpuSplit}), HasSubstr("0.log holds no timing"));
  EXPECT_THAT(refusal_of(csv, {std::string("\xff\xfeI\0N\0", 6)}), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of(csv, {}), HasSubstr("t.csv:2:"));
  EXPECT_THAT(refusal_of(csv + "\nnet.yaml,1.log", {kGpuSplit + kTiming, "Graph: [n]\n" + kTiming}),
              HasSubstr("t.csv:3: this row's log is from the cpu"));
  EXPECT_THAT(refusal_of("model,log,unit\nnet.yaml,0.log,gpu", {profile_of(kNodeRows)}),
              HasSubstr("t.csv:2: the unit is"));
  EXPECT_THAT(refusal_of("model,log,unit\nnet.yaml,0.log,npu", {kGpuSplit + kTiming}),
              HasSubstr("t.csv:2: the unit is 'npu', but the log shows that the GPU ran the model"));
  EXPECT_EQ(refusal_of("model,log,unit\nnet.yaml,0.log,gpu", {kGpuSplit + kTiming}), "");
  EXPECT_THAT(refusal_of("model,latency_ms\nnet.yaml#nut,1", {}), HasSubstr("Did you mean 'net'"));
}

TEST(TextLog, DamageNeverGivesASenselessResult) {
  const std::string log =
      kGpuSplit + kTiming + profile_of({{"TfLiteGpuDelegateV2", 0.5, "[c]:6"}, kNodeRows[3]});
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    std::string damaged = log;
    for (int cut = 0; cut < 4; ++cut) damaged.erase(random() % damaged.size(), random() % 60);
    if (!refusal_of("model,log\nnet.yaml,0.log", {damaged}).empty()) continue;
    const Measurement row = row_with(damaged);
    EXPECT_GT(row.latency.value_or(0), 0) << damaged;
    for (const KernelTime& kernel : row.kernels)
      EXPECT_THAT(numbers_of(kernel.nodes), testing::Each(testing::Lt(6)));
  }
}

}  // namespace
}  // namespace nnemu::calibrate
