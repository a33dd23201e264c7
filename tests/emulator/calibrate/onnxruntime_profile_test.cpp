#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/core/format.h"
#include "tests/emulator/calibrate/logged_rows.h"

namespace nnemu::calibrate {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// onnxruntime/record.py lists the model's nodes, and recorded its profile with ONNX Runtime 1.26.
std::filesystem::path recorded(std::string_view name) {
  return test::source_folder() / "tests/emulator/calibrate/onnxruntime" / name;
}

std::string table_for(int side = 48) {
  return fmt::format("model,log,input_shapes\n{},0.log,\"x: [1, 16, {}, 48]\"", recorded("net.onnx").string(),
                     side);
}

struct WrittenKernel {
  std::string name;
  std::string type;
  int microseconds = 0;
  std::string provider = "CPUExecutionProvider";
};

// Writes a profile of three runs, of which the first takes ten times as long.
std::string profile_with(const std::vector<WrittenKernel>& kernels, int gap = 0) {
  std::string text = R"([{"name": "session_initialization", "ts": 0, "dur": 500})";
  int now = 1000;
  for (const int slowdown : {10, 1, 1}) {
    const int start = now;
    for (const WrittenKernel& kernel : kernels) {
      text += fmt::format(
          R"(,{{"name": "{}_kernel_time", "ts": {}, "dur": {}, "args": {{"op_name": "{}", "provider": "{}"}}}})",
          kernel.name, now, kernel.microseconds * slowdown, kernel.type, kernel.provider);
      now += kernel.microseconds * slowdown + gap;
    }
    text += fmt::format(R"(,{{"name": "model_run", "ts": {}, "dur": {}}})", start, now - start);
  }
  return text + "]";
}

TEST(OnnxRuntimeProfile, FusedAndRenamedKernelsFindTheirNodes) {
  const Measurement row =
      rows_with_logs(table_for(), {"\xef\xbb\xbf" + test::read_text(recorded("net.json"))}).front();
  std::vector<std::string> groups;
  for (const KernelTime& kernel : row.kernels) {
    groups.push_back(kernel.operator_name + ":");
    for (const source::NodeIndex node : kernel.nodes)
      groups.back() += " " + row.graph->main().nodes[node].operator_name;
  }
  EXPECT_THAT(groups,
              ElementsAre("ReorderInput:", "Conv: Conv BatchNormalization Relu", "Conv: Conv Add Relu",
                          "HardSigmoid: HardSwish", "GlobalAveragePool: GlobalAveragePool", "ReorderOutput:",
                          "Flatten: Flatten", "Gemm: Gemm Add", "Gelu: Div Erf Add Mul Mul", "If: If"));
  // The first convolution took 936 us in the first run, and 145 to 149 us in the others.
  EXPECT_NEAR(row.kernels.at(1).time, 145e3, 2e3);
  // With the profiler, a run took 278 us, and the kernels' medians add up to 226 us.
  EXPECT_THAT(row.latency.value_or(0), testing::AllOf(testing::Gt(190e3), testing::Lt(226e3)));
  EXPECT_EQ(row.start_up, (957 + 15191 + 3449 - 278) * 1e3);
  EXPECT_NEAR(row.spread.value_or(0), 0.083, 0.002);
  EXPECT_EQ(row.unit, "cpu");
}

TEST(OnnxRuntimeProfile, TheProfilersOwnTimeIsRemoved) {
  const std::vector<WrittenKernel> kernels = {
      {"fused layer_a", "FusedConv", 100}, {"layer_d_token_3", "Conv", 20}, {"layer_j", "MatMul", 10}};
  EXPECT_EQ(kernels_of(rows_with_logs(table_for(), {profile_with(kernels, 4)}).front()).substr(0, 10),
            "0+1+2: 98,");
  EXPECT_EQ(rows_with_logs(table_for(), {profile_with(kernels, 4)}).front().latency, 124e3);
  EXPECT_EQ(rows_with_logs(table_for(), {profile_with(kernels)}).front().latency, 130e3);
}

TEST(OnnxRuntimeProfile, AProvidersPartitionsGetTheNodesThatTheCpuDidNotRun) {
  const Measurement row =
      rows_with_logs(table_for(),
                     {profile_with({{"NNAPI_77_0", "NNAPI_77_0", 100, "NnapiExecutionProvider"},
                                    {"Erf_x", "Erf", 10},
                                    {"NNAPI_77_1", "NNAPI_77_1", 30, "NnapiExecutionProvider"}})})
          .front();
  EXPECT_EQ(kernels_of(row), "0+1+2+3+4+5+6+7+8+9+10+11+13+14+15+16 on device: 130, 12: 10");
  EXPECT_EQ(row.delegation.value_or(Delegation{}).partitions, 2U);
  EXPECT_THAT(row.delegation.value_or(Delegation{}).unsupported, ElementsAre("Erf"));
}

TEST(OnnxRuntimeProfile, MustBeOfTheRowsModel) {
  const std::string own = test::read_text(recorded("net.json"));
  const std::string wrong = "is the log of another model";
  EXPECT_THAT(refusal_of(table_for(96), {own}), HasSubstr("input_shapes"));
  EXPECT_THAT(refusal_of("model,log\nnet.yaml,0.log", {own}), HasSubstr(wrong));
  EXPECT_THAT(refusal_of(table_for(), {"Inference timings in us: Inference (avg): 5"}), HasSubstr(wrong));
  const std::vector<WrittenKernel> others[] = {
      {{"lstm", "LSTM", 5}},
      {{"a", "Conv", 5}, {"b", "Conv", 5}, {"c", "Conv", 5}, {"d", "Conv", 5}},
      {{"layer_a_quant", "QLinearConv", 5}, {"layer_d_quant", "QLinearConv", 5}}};
  for (const std::vector<WrittenKernel>& kernels : others)
    EXPECT_THAT(refusal_of(table_for(), {profile_with(kernels)}), HasSubstr(wrong)) << kernels.front().name;
}

TEST(OnnxRuntimeProfile, WhatCannotBeUsedIsNamed) {
  const std::string own = test::read_text(recorded("net.json"));
  EXPECT_THAT(refusal_of(table_for(), {own.substr(0, own.find("c_nchwc"))}),
              HasSubstr("0.log:5: the JSON is cut off"));
  EXPECT_THAT(refusal_of(table_for(), {"[]"}), HasSubstr("holds no timing"));
  EXPECT_THAT(refusal_of(table_for(), {R"([{"dur": "long"}])"}), HasSubstr("not in ONNX Runtime's format"));
  EXPECT_THAT(refusal_of(table_for(), {"{\"a\":" + std::string(100'000, '[')}),
              HasSubstr("nested too deeply"));
  EXPECT_THAT(
      refusal_of(table_for(), {profile_with({{"layer_a", "Conv", 50}, {"layer_d", "Conv", 50}}, -20)}),
      HasSubstr("overlap"));
}

}  // namespace
}  // namespace nnemu::calibrate
