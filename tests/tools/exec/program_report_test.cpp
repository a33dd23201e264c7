// These tests cover what a report says about a program that asks what is supported, or compiles very often.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using ProgramReport = Shell;

TEST_F(ProgramReport, ListsWhatAQueryWasDeniedAndWhy) {
  folder.write("phone.yaml", R"(
devices: [{name: npu, supports: {except: [ADD]}}, {name: dsp, supports: {operations: [RELU]}}, {name: gpu}]
faults: [{device: gpu, call: supported_operations, fail: GENERAL_FAILURE}]
)");
  ASSERT_EQ(run("nnemu exec phone.yaml --json report.json -- doubler ask ask"), 0) << err;
  const nlohmann::json finding = report()["findings"][0];
  EXPECT_EQ(finding["kind"], "unsupported_in_query");
  EXPECT_EQ(finding["count"], 2);
  EXPECT_EQ(finding["cpu_nodes"][0]["operator"], "ADD");
  std::string reasons;
  for (const nlohmann::json& reason : finding["cpu_nodes"][0]["reasons"])
    reasons += reason["delegate"].get<std::string>() + ":" + reason["reason"].get<std::string>() + " ";
  EXPECT_EQ(reasons, "npu:except dsp:operator gpu:no_answer ");
}

TEST_F(ProgramReport, LaterCompilationsShareAStreamButAreJudgedAlone) {
  folder.write("phone.yaml", R"(
devices: [{name: npu}]
faults: [{nth: 1100, delay: 50ms}]
models: {unused: {builtin: mobilenet_v1, width: 0.25, size: 32}}
workload: [{expect: {executions: 1, mean: < 20ms}}]
)");
  EXPECT_EQ(
      run("nnemu exec phone.yaml --json report.json -- doubler $(yes compute again | head -1199) compute"), 1)
      << err;
  const nlohmann::json json = report();
  ASSERT_EQ(json["streams"].size(), 1001);
  EXPECT_EQ(json["streams"][1000]["ok"], 200);
  std::string failed;
  for (const nlohmann::json& expectation : json["expectations"]) {
    if (!expectation["held"]) failed += expectation["stream"].get<std::string>();
  }
  EXPECT_EQ(failed, "compilation 1100");
}

}  // namespace
}  // namespace nnemu::test
