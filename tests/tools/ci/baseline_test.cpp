#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <string>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

class Baseline : public Shell {
 protected:
  Baseline() {
    folder.write("s.yaml", read_text(source_folder() / "tests/tools/ci/released.yaml"));
    folder.write("released.json", read_text(source_folder() / "tests/tools/ci/released.json"));
  }

  void record(const std::string& options = "") {
    ASSERT_LE(run("nnemu run s.yaml --json old.json " + options), 1) << err;
  }

  // Runs a command, and returns its failing checks as "STREAM STAGE FIGURE VERDICT".
  std::set<std::string> failures_of(const std::string& command) {
    const int status = run(command);
    std::set<std::string> failures;
    const nlohmann::json written = report();
    for (const nlohmann::json& check : written["baseline"]["checks"]) {
      if (check["verdict"] != "regressed" && check["verdict"] != "missing") continue;
      std::string words;
      for (const char* key : {"stream", "stage", "figure", "verdict"}) {
        const std::string word = check[key];
        words += (words.empty() || word.empty() ? "" : " ") + word;
      }
      failures.insert(words);
    }
    EXPECT_EQ(status, failures.empty() ? 0 : 1) << command << "\n" << out << err;
    EXPECT_EQ(written["passed"], failures.empty());
    return failures;
  }
  std::set<std::string> failures_with(const std::string& options, const std::string& baseline = "old.json") {
    return failures_of("nnemu run s.yaml --json report.json --baseline " + baseline + " " + options);
  }
  std::string text_of(const char* name) const { return read_text(folder.path() / name); }

  const std::string off_the_npu = "--set 'devices.npu.supports.except=[MUL]' ";
  const std::string allow_cost = "--threshold latency=off --threshold energy=off ";
};

TEST_F(Baseline, PassesOnTheSameRunALongerOneAndABetterOne) {
  record();
  EXPECT_THAT(failures_with(""), IsEmpty());
  EXPECT_THAT(failures_with("--set workload.app.count=12"), IsEmpty());
  record(off_the_npu);
  EXPECT_THAT(failures_with(""), IsEmpty());
  EXPECT_THAT(text_of("report.json"), HasSubstr(R"("before":1,"after":2,"verdict":"improved")"));
}

TEST_F(Baseline, ThresholdsDecideWhatIsSlower) {
  record();
  const std::string four_percent = "--set devices.npu.latency.operations.ADD=1080us ";
  EXPECT_THAT(failures_with(four_percent), IsEmpty());
  EXPECT_THAT(failures_with(four_percent + "--threshold p99=3%"), ElementsAre("app p99 regressed"));
  EXPECT_THAT(failures_with(four_percent + "--threshold latency=80us"), IsEmpty());
  EXPECT_THAT(failures_with(four_percent + "--threshold latency=0 --threshold mean=off"),
              ElementsAre("app first_result regressed", "app p50 regressed", "app p99 regressed"));
  EXPECT_THAT(failures_with("--set devices.npu.latency.operations.ADD=1120us --threshold energy=off"),
              ElementsAre("app mean regressed", "app p50 regressed"));
}

TEST_F(Baseline, FollowsTheFramesStagesAndTokensOfAPipeline) {
  folder.write("s.yaml", R"(
cpu: {latency: {operations: {RELU: 2ms}}}
devices: [{name: npu, access: direct, latency: {operations: {RELU: 2ms}}}]
models:
  net: {inputs: {x: {type: float32, shape: [4]}}, operations: [{op: RELU, inputs: [x], outputs: [y]}], outputs: [y]}
workload:
  - {name: camera, every: 25fps, count: 50, stages: [{name: detect, model: net}, {name: draw, cpu: 1ms}]}
  - {name: chat, start: 1 min, stages: [{name: reply, prefill: net, decode: {model: net, delegates: []}, tokens: 9}]})");
  record();
  EXPECT_THAT(failures_with(""), IsEmpty());
  EXPECT_THAT(failures_with("--set 'workload.camera.stages.detect.delegates=[]'"),
              ElementsAre("camera detect placement regressed"));
  EXPECT_THAT(failures_with("--set workload.camera.stages.draw.cpu=60ms"),
              IsSupersetOf({"camera dropped regressed", "camera fps regressed", "camera p99 regressed"}));
  EXPECT_THAT(failures_with("--set workload.camera.stages.draw.name=paint"),
              ElementsAre("camera draw streams missing"));
  EXPECT_THAT(failures_with("--set cpu.latency.operations.RELU=3ms"),
              IsSupersetOf({"chat first_token regressed", "chat tokens_per_second regressed"}));
}

TEST_F(Baseline, FindsMoreEnergy) {
  record();
  EXPECT_THAT(failures_with("--set 'devices.npu.power.active=1.2 W'"),
              ElementsAre("app energy regressed", "energy regressed"));
  EXPECT_THAT(failures_with("--set 'cpu.power.idle=100 mW'"), ElementsAre("energy regressed"));
}

TEST_F(Baseline, ComparesTheEnergyThatIsKnownUnlessWorkMoved) {
  const std::string unknown_cpu = "--set cpu.power=null ";
  record(unknown_cpu + off_the_npu);
  EXPECT_THAT(failures_with(unknown_cpu + off_the_npu + "--set 'devices.npu.power.active=2 W'"),
              ElementsAre("energy regressed"));
  EXPECT_THAT(failures_with(unknown_cpu), IsEmpty());
}

TEST_F(Baseline, FindsNodesThatLeaveADevice) {
  record();
  EXPECT_THAT(failures_with(off_the_npu + allow_cost), ElementsAre("app placement regressed"));
  EXPECT_THAT(failures_with(off_the_npu + allow_cost + "--threshold placement=1"), IsEmpty());
  EXPECT_THAT(failures_with("--set devices.npu.name=dsp"), ElementsAre("app placement regressed"));
  record("--set 'devices.npu.supports.except=[ADD]'");
  EXPECT_THAT(failures_with(off_the_npu), ElementsAre("app placement regressed")) << "two nodes swap places";
}

TEST_F(Baseline, ComparesThePlacementOfAChangedModelByCounts) {
  record();
  const std::string shorter = "--set 'models.net.operations=[{op: MUL, inputs: [x, x, 0], outputs: z}]' ";
  EXPECT_THAT(failures_with(shorter), IsEmpty());
  EXPECT_THAT(failures_with(shorter + off_the_npu + allow_cost), ElementsAre("app placement regressed"));
}

TEST_F(Baseline, FindsNewFailuresThatNoExpectationCatches) {
  record();
  const std::string fault = "--set 'faults=[{nth: 2, fail: GENERAL_FAILURE}]' " + allow_cost;
  EXPECT_THAT(failures_with(fault), ElementsAre("app fallbacks regressed"));
  EXPECT_THAT(failures_with(fault + "--threshold fallbacks=1"), IsEmpty());
  EXPECT_THAT(failures_with(fault + "--threshold failures=10%"), IsEmpty());
  EXPECT_THAT(failures_with(fault + "--threshold failures=9%"), ElementsAre("app fallbacks regressed"));
}

TEST_F(Baseline, WhatIsNoLongerMeasuredFails) {
  record();
  EXPECT_THAT(failures_with("--set values=never"), ElementsAre("app wrong missing"));
  EXPECT_THAT(failures_with("--set devices.npu.power=null"),
              ElementsAre("app energy missing", "energy missing"));
  EXPECT_THAT(failures_with("--set workload.app.name=other"), ElementsAre("app streams missing"));
  EXPECT_THAT(failures_with("--set workload.app.name=other --threshold streams=off"), IsEmpty());
}

TEST_F(Baseline, ReadsTheReleasedFormatHoweverItWasSaved) {
  folder.write("saved.json",
               "\xef\xbb\xbf" + std::regex_replace(text_of("released.json"), std::regex("\n"), "\r\n"));
  folder.write("indented.json", nlohmann::json::parse(text_of("released.json")).dump(2));
  for (const char* file : {"released.json", "saved.json", "indented.json"}) {
    EXPECT_THAT(failures_with("", file), IsEmpty());
    EXPECT_THAT(failures_with(off_the_npu + "--set workload.app.deadline=5ms", file),
                IsSupersetOf({"app mean regressed", "app placement regressed", "app late regressed",
                              "energy regressed"}));
  }
  EXPECT_EQ(run("nnemu run s.yaml --baseline saved.json --json saved.json"), 0) << err;
}

TEST_F(Baseline, OnlyTheJsonReportMayReplaceIt) {
  record();
  const std::string before = text_of("old.json");
  EXPECT_EQ(run("nnemu run s.yaml --baseline old.json --junit old.json"), 2);
  EXPECT_EQ(text_of("old.json"), before);
  EXPECT_EQ(run("nnemu run s.yaml --baseline old.json --json ./old.json " + off_the_npu), 1) << err;
  EXPECT_THAT(failures_with(off_the_npu), IsEmpty());
}

TEST_F(Baseline, BadInputStopsBeforeAnythingIsWritten) {
  record();
  run("nnemu compare s.yaml --vary seed=1,2 --json table.json; head -c 300 old.json > cut.json\n"
      "sed 's/\"failed\":0/\"failed\":-1/' old.json > negative.json\n"
      "sed 's/\"energy_joules\":[0-9.]*,/\"energy_joules\":\"1\",/' old.json > quoted.json");
  for (const std::string options :
       {"--baseline absent.json", "--baseline s.yaml", "--baseline table.json", "--baseline cut.json",
        "--baseline negative.json", "--baseline quoted.json", "--threshold p99=5%",
        "--baseline old.json --threshold p98=5%", "--baseline old.json --threshold latency=5",
        "--baseline old.json --threshold energy=-5%", "--baseline old.json --threshold failed=0.5"}) {
    EXPECT_EQ(run("nnemu run s.yaml --json report.json " + options), 2) << options;
    EXPECT_FALSE(std::filesystem::exists(folder.path() / "report.json")) << options;
  }
}

TEST_F(Baseline, JudgesAProgram) {
  ASSERT_EQ(run("nnemu exec s.yaml --json old.json -- doubler compute"), 0) << err;
  const std::string command = "nnemu exec s.yaml --json report.json --baseline old.json ";
  EXPECT_THAT(failures_of(command + "-- doubler compute"), IsEmpty());
  EXPECT_THAT(failures_of(command + "--set 'devices.npu.supports.except=[ADD]' -- doubler compute"),
              Contains(HasSubstr("placement regressed")));
}

TEST_F(Baseline, NamesStayTextInMarkdownAndJunit) {
  const std::string name = "--set 'workload.0.name=\"a|`b` <i>@all\"' ";
  record(name);
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(run("nnemu run s.yaml --baseline old.json --markdown c.md --junit j.xml " + off_the_npu + name),
              1)
        << err;
  EXPECT_THAT(text_of("c.md"), HasSubstr("| `` a\\|`b` <i>@all `` | mean | 2.00 ms | 7.00 ms | +250% |"));
  EXPECT_THAT(text_of("j.xml"),
              AllOf(HasSubstr(R"(name="mean against the baseline" time="0.007000")"), Not(HasSubstr("<i>"))));
}

TEST_F(Baseline, TheManualsRecipeFailsOnlyOnARegression) {
  const std::string page = read_text(source_folder() / "docs/ci.md");
  const std::size_t begin = page.find("#!/bin/sh");
  ASSERT_NE(begin, std::string::npos);
  folder.write("gate.sh", page.substr(begin, page.find("```", begin) - begin));
  // The target branch's tree is in `base`, as the manual's workflows check it out.
  ASSERT_EQ(run("mkdir base; cp s.yaml app.yaml; cp s.yaml base/app.yaml; sh gate.sh base"), 0) << out << err;
  EXPECT_THAT(text_of("nnemu.xml"), HasSubstr(R"(failures="0")"));
  EXPECT_EQ(run("sed -i 's/name: npu,/& supports: {except: [MUL]},/' app.yaml; sh gate.sh base"), 1) << err;
  EXPECT_THAT(text_of("nnemu.md"), HasSubstr("| placement |"));
  EXPECT_THAT(text_of("nnemu.xml"), Not(HasSubstr(R"(failures="0")")));
}

}  // namespace
}  // namespace nnemu::test
