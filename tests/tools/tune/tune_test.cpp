#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class TuneCommand : public Shell {
 protected:
  TuneCommand() {
    std::filesystem::create_directories(folder.path() / "app");
    folder.write("app/net.tflite", read_text(source_folder() / "tests/fuzz/cases/small.tflite"));
    folder.write("app/s.yaml", R"(
phone: galaxy-s24
models: {net: net.tflite}
workload: [{name: app, model: net, count: 5, every: 10ms, expect: {p99: 1s}}])");
  }

  std::string text_of(const char* name) const { return read_text(folder.path() / name); }
  bool has(const char* name) const { return std::filesystem::exists(folder.path() / name); }
};

TEST_F(TuneCommand, TheWrittenScenarioGivesTheFiguresThatWereShown) {
  ASSERT_EQ(run("mkdir out; nnemu tune app/s.yaml --output out/best.yaml --json report.json"), 0)
      << out << err;
  EXPECT_THAT(out, HasSubstr("Wrote out/best.yaml."));
  const nlohmann::json choice = report()["choices"][0];
  EXPECT_EQ(choice["chosen"], true);
  ASSERT_EQ(run("cd out; nnemu run best.yaml --json ../report.json"), 0) << out << err;
  EXPECT_EQ(report()["energy_joules"], choice["energy_joules"]);
  EXPECT_EQ(report()["streams"][0]["latency_ns"], choice["streams"][0]["latency_ns"]);
}

TEST_F(TuneCommand, WritesOneScenarioForEachPhone) {
  ASSERT_EQ(run("nnemu tune app/s.yaml --phone pixel-3,pixel-8 --output best.yaml --json report.json"), 0)
      << err;
  EXPECT_THAT(text_of("best-pixel-3.yaml"), HasSubstr("phone: pixel-3\n"));
  EXPECT_THAT(text_of("best-pixel-8.yaml"), HasSubstr("phone: pixel-8\n"));
  EXPECT_FALSE(has("best.yaml"));
  EXPECT_EQ(report()["searches"][1]["output"], "best-pixel-8.yaml");
  ASSERT_EQ(run("nnemu tune app/s.yaml --phone pixel-3,pixel-8,Pixel-3 --output -"), 0) << err;
  EXPECT_EQ(out, text_of("best-pixel-3.yaml") + "---\n" + text_of("best-pixel-8.yaml"));
}

TEST_F(TuneCommand, ReplacesOnlyItsOwnUneditedOutput) {
  const std::string command = "nnemu tune app/s.yaml --output best.yaml --json report.json";
  ASSERT_EQ(run(command + " && " + command), 0) << err;
  EXPECT_EQ(run("nnemu tune best.yaml --output best.yaml"), 2);
  EXPECT_EQ(run("nnemu tune app/s.yaml --output app/s.yaml"), 2);
  EXPECT_EQ(run("sed -i 's/count: 5/count: 6/' best.yaml; " + command), 2);
  EXPECT_THAT(text_of("best.yaml"), HasSubstr("count: 6"));
}

TEST_F(TuneCommand, FailsAndWritesNothingIfNoPlacementPasses) {
  EXPECT_EQ(run("nnemu tune app/s.yaml --set workload.app.expect.p99=1ns --output best.yaml"), 1) << err;
  EXPECT_THAT(out, StartsWith("On galaxy-s24, no placement meets the expectations"));
  EXPECT_FALSE(has("best.yaml"));
}

TEST_F(TuneCommand, RejectsBadInput) {
  for (const auto& [options, words] :
       {std::pair("--runs 0", "--runs"),
        {"--minimize enrgy", "energy"},
        {"--precision int3", "int8"},
        {"--phone pixel-3,pixel-99", "pixel-99"},
        {"--output missing/best.yaml", "missing"},
        {"--output - --json -", "both"},
        {"--set workload.app.count=0", "nothing to measure"},
        {"--set 'workload=[{stages: [{name: a, cpu: 1ms}]}]'", "nothing to place"}}) {
    EXPECT_EQ(run(std::string("nnemu tune app/s.yaml ") + options), 2) << options;
    EXPECT_THAT(err, HasSubstr(words));
  }
}

TEST_F(TuneCommand, PlacesARecordedProgram) {
  folder.write("phone.yaml", R"(
cpu: {latency: {dispatch: 3ms}}
devices: [{name: slow, performance: 0.1, latency: {dispatch: 9ms}}, {name: fast, latency: {dispatch: 1ms}}])");
  ASSERT_EQ(run("nnemu exec phone.yaml --record recorded -- doubler compute compute"), 0) << err;
  ASSERT_EQ(run("nnemu tune recorded/scenario.yaml --output best.yaml"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr("against 9.00 ms as written"));
  ASSERT_EQ(run("nnemu run best.yaml --json report.json"), 0) << out << err;
  EXPECT_EQ(report()["streams"][0]["plan"][0]["device"], "fast");
  EXPECT_EQ(report()["streams"][0]["input_source"], "given");
}

// The shipped examples of whole apps.
class Apps : public Shell {
 protected:
  int nnemu(const std::string& command, const std::string& app, const std::string& options = "") {
    return run("nnemu " + command + " '" + (source_folder() / "scenarios/apps" / app).string() +
               ".yaml' --json report.json " + options);
  }
  nlohmann::json first_stream() const { return report()["streams"][0]; }
};

TEST_F(Apps, TheFacePipelineKeepsUpBesideTheKeywordModel) {
  ASSERT_EQ(nnemu("run", "face"), 0) << out << err;
  EXPECT_EQ(first_stream()["fps"], 30);
  EXPECT_EQ(first_stream()["stages"][1]["executions"], 360);
  EXPECT_EQ(report()["streams"][1]["ok"], 3000);
  EXPECT_EQ(report()["values_verified"], true);
}

TEST_F(Apps, AnExplainedFrameHasItsErrorRange) {
  ASSERT_EQ(nnemu("explain", "face", "--stream camera/resize --set values=never"), 0) << out << err;
  EXPECT_THAT(first_stream()["notes"].dump(), HasSubstr("80% range for a real phone's p50"));
}

TEST_F(Apps, TheVideoCallThrottlesUntilItIsTuned) {
  ASSERT_EQ(nnemu("run", "video-call"), 0) << out << err;
  EXPECT_GT(first_stream()["throttling"]["after_ns"], 60e9);
  EXPECT_NEAR(first_stream()["frame_rate"].front()["fps"].get<double>(), 30, 0.2);
  EXPECT_LT(first_stream()["frame_rate"].back()["fps"], 28);
  EXPECT_THAT(out, testing::ContainsRegex("fps\\): █.*▁\n"));
  ASSERT_EQ(nnemu("tune", "video-call", "--output best.yaml"), 0) << out << err;
  ASSERT_EQ(run("nnemu run best.yaml --json report.json"), 0) << out << err;
  EXPECT_EQ(first_stream()["dropped"], 0);
}

TEST_F(Apps, TheChatModelReportsItsTokens) {
  ASSERT_EQ(nnemu("run", "chat"), 0) << out << err;
  EXPECT_EQ(first_stream()["tokens"]["count"], first_stream()["stages"][2]["executions"]);
  EXPECT_GE(first_stream()["tokens"]["count"], 5 * 40);
  EXPECT_THAT(out, HasSubstr("tokens per second"));
}

}  // namespace
}  // namespace nnemu::test
