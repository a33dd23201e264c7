#include <gmock/gmock.h>

#include <csignal>

#include "emulator/host/command/command_run.h"
#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using testing::HasSubstr;

constexpr const char* kFlaky = R"(
devices: [{name: npu, latency: {prepare: 5ms, dispatch: {exponential: {mean: 1ms}}}, power: {active: 2 W}}]
faults:
  - {device: npu, call: execute, nth: 2, fail: GENERAL_FAILURE}
  - {device: npu, call: execute, nth: 3, corrupt: zeros}
  - {device: npu, call: execute, nth: 4, crash: {restart: 1s}}
models: {small: {builtin: mobilenet_v1, width: 0.25}}
workload: [{name: unused, model: small}]
)";
constexpr const char* kHangs =
    "{devices: [{name: npu}], faults: [{device: npu, call: execute, nth: 2, hang: forever}]}";

class Exec : public Shell {
 protected:
  Exec() {
    folder.write("flaky.yaml", kFlaky);
    folder.write("hangs.yaml", kHangs);
  }
};

TEST_F(Exec, PassesOnOutputAndStatusAndSummarisesOnStandardError) {
  EXPECT_EQ(run("nnemu exec flaky.yaml -- doubler compute compute compute fail"), 7);
  EXPECT_EQ(out, "0 8\n0 8\n0 0\n");
  EXPECT_THAT(err, HasSubstr("compilation 1"));
  EXPECT_EQ(run("nnemu exec flaky.yaml -- doubler compute compute"), 0);
}

TEST_F(Exec, WritesTheSameReportAsTheLibraryItself) {
  run("NNEMU_SCENARIO=$PWD/flaky.yaml NNEMU_REPORT=direct.json doubler compute compute compute compute "
      "compute start");
  run("nnemu exec $PWD/flaky.yaml --json report.json -- doubler compute compute compute compute compute "
      "start");
  EXPECT_EQ(read_text(folder.path() / "report.json"), read_text(folder.path() / "direct.json"));
  EXPECT_EQ(report()["streams"].size(), 1);
  EXPECT_EQ(report()["streams"][0]["wrong"], 1);
  EXPECT_EQ(report()["streams"][0]["fallbacks"], 3);
}

TEST_F(Exec, HonoursSeedAndSetAndLeavesTheCommandsOptionsAlone) {
  run("nnemu exec flaky.yaml --seed 9 --set devices.npu.latency.prepare=7s --json report.json -- doubler "
      "--seed 3 --help");
  EXPECT_EQ(report()["seed"], 9);
  EXPECT_EQ(report()["virtual_time_ns"], 7'000'000'000);
}

TEST_F(Exec, SaysWhyTheFirstCallsWereRejected) {
  const auto rejections_shown = [this](const std::string& launcher) {
    run(launcher + " doubler $(yes misuse | head -12) 2>&1 | grep -c 'Compilation_finish: BAD_STATE: .'");
    return std::stoi(out);
  };
  EXPECT_EQ(rejections_shown("nnemu exec flaky.yaml --"), 10);
  EXPECT_EQ(rejections_shown("NNEMU_LOG=1 nnemu exec flaky.yaml --"), 12);
  EXPECT_EQ(rejections_shown("NNEMU_LOG=0 nnemu exec flaky.yaml --"), 0);
  EXPECT_EQ(rejections_shown("NNEMU_SCENARIO=flaky.yaml"), 0);
  run("nnemu exec flaky.yaml -- doubler $(yes misuse | head -11)");
  EXPECT_THAT(err, HasSubstr("NNEMU_LOG=1 shows them all"));
}

TEST_F(Exec, LeavesADevicesFailureToTheSummary) {
  run("nnemu exec hangs.yaml -- doubler compute compute");
  EXPECT_THAT(err, testing::Not(HasSubstr("ANeuralNetworksExecution_compute")));
}

TEST_F(Exec, JsonOnStandardOutputStandsAlone) {
  run("nnemu exec flaky.yaml --json - -- doubler compute > report.json");
  EXPECT_EQ(report()["streams"][0]["ok"], 1);
  EXPECT_THAT(err, HasSubstr("0 8\n"));
}

TEST_F(Exec, ReportsAllUpToAKill) {
  EXPECT_EQ(run("nnemu exec flaky.yaml --json report.json -- doubler $(yes compute | head -9000) start kill"),
            128 + SIGKILL);
  EXPECT_EQ(report()["streams"][0]["executions"], 9001);
  EXPECT_EQ(report()["streams"][0]["stuck"], 1);
  EXPECT_THAT(err, HasSubstr("SIGKILL"));
}

TEST_F(Exec, DiagnosesAHangInVirtualTime) {
  run("nnemu exec hangs.yaml --json report.json -- doubler compute compute kill");
  EXPECT_EQ(out, "0 8\n5 0\n");
  EXPECT_THAT(report().dump(), HasSubstr("execution 2 of compilation 1 waits on execute of npu"));
}

TEST_F(Exec, UnderTheRealClockAHangLastsUntilTheProgramIsStopped) {
  EXPECT_EQ(run(R"(
    nnemu exec hangs.yaml --set clock=real --json report.json -- sh -c 'echo $NNEMU_JOURNAL > where; exec doubler compute compute' &
    until grep -qs "waits on" "$(cat where 2>/dev/null)/0"; do sleep 0.01; done
    kill $!
    wait $!)"),
            128 + SIGTERM);
  EXPECT_EQ(out, "0 8\n");
  EXPECT_EQ(report()["streams"][0]["stuck"], 1);
  EXPECT_THAT(err, HasSubstr("execution 2 of compilation 1 waits on execute of npu"));
}

TEST_F(Exec, ATimeLimitKillsAllThatTheCommandStarted) {
  // The pipe stays open for as long as any of them lives.
  run("nnemu exec hangs.yaml --time-limit 20ms -- sh -c 'sleep 1000; true' | cat");
  EXPECT_THAT(err, HasSubstr("time limit"));
}

TEST_F(Exec, JoinsTheProcessesOfAScript) {
  run("nnemu exec hangs.yaml --set devices.npu.latency.prepare=1s --json report.json -- sh -c 'doubler "
      "compute kill; doubler fork compute'");
  const nlohmann::json joined = report();
  ASSERT_EQ(joined["streams"].size(), 2);
  EXPECT_EQ(joined["streams"][0]["ok"], 1);
  EXPECT_EQ(joined["streams"][1]["name"], "compilation 1 in process 2");
  EXPECT_EQ(joined["streams"][1]["ok"], 1);
  EXPECT_EQ(joined["virtual_time_ns"].get<std::int64_t>() / 1'000'000, 2000);
}

TEST_F(Exec, LeavesAloneTheFilesOfAProgramThatClosedEveryDescriptor) {
  run("nnemu exec flaky.yaml --json report.json -- doubler daemon $(yes compute | head -9000)");
  EXPECT_EQ(std::filesystem::file_size(folder.path() / "mine"), 0);
  EXPECT_EQ(report()["streams"][0]["executions"], 9000);
}

TEST_F(Exec, ItsScenarioWinsOverOneThatALaunchScriptSets) {
  folder.write("other.yaml", "devices: [{name: a}, {name: b}, {name: c}]");
  EXPECT_EQ(run("nnemu exec hangs.yaml --json report.json -- env NNEMU_SCENARIO=other.yaml doubler compute "
                "compute"),
            1);
  EXPECT_THAT(err, HasSubstr("NNEMU_SCENARIO is ignored"));
  EXPECT_EQ(report()["faults"][0]["fired"], 1);
}

TEST_F(Exec, TellsAProgramThatRetriesInVirtualTimeWhyItsDriverIsNotBack) {
  const auto summary_of = [&](const std::string& options, const std::string& retry) {
    run("nnemu exec flaky.yaml --json report.json " + options +
        " -- doubler compute compute compute compute " + retry);
    return report().dump();
  };
  EXPECT_THAT(summary_of("", "again"), HasSubstr("still_down"));
  EXPECT_THAT(err, HasSubstr("ANeuralNetworksDevice_wait"));
  EXPECT_THAT(summary_of("", ""), testing::Not(HasSubstr("still_down")));
  EXPECT_THAT(summary_of("--set clock=real", "again"), testing::Not(HasSubstr("still_down")));
  EXPECT_THAT(summary_of("--set faults.2.crash.restart=0s", "again"), testing::Not(HasSubstr("still_down")));
}

TEST_F(Exec, FailsACommandThatNeverUsedNnapiAndLeavesNothingBehind) {
  EXPECT_EQ(run("mkdir temporary; TMPDIR=temporary nnemu exec hangs.yaml --json report.json -- true; echo "
                "$?; ls -A temporary"),
            0);
  EXPECT_EQ(report()["passed"], false);
  EXPECT_THAT(err, HasSubstr("made no NNAPI call"));
  EXPECT_EQ(out, "1\n");
}

TEST_F(Exec, RunsNothingOnBadInput) {
  for (const std::string words :
       {"hangs.yaml --set devices.npu.slot=2 -- echo ran", "missing.yaml -- echo ran", "hangs.yaml --",
        "hangs.yaml echo ran", "hangs.yaml --json /dev/null/report.json -- echo ran",
        "hangs.yaml --time-limit soon -- echo ran", "hangs.yaml --json report.json -- no-such-program"}) {
    EXPECT_EQ(run("nnemu exec " + words), 2) << words;
    EXPECT_EQ(out, "") << words;
  }
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "report.json"));
}

TEST(RunCommand, GivesTheEndingTheOutputAndTheReport) {
  const Command command{{(build_folder() / "bin/doubler").string(), "compute", "compute", "fail"},
                        Command::Output::kCaptured,
                        std::chrono::minutes(5)};
  const CommandResult result = run_command({kHangs, "hangs"}, command);
  EXPECT_EQ(result.ending.exit_status, 7);
  EXPECT_FALSE(result.ending.timed_out);
  EXPECT_EQ(result.process_count, 1);
  EXPECT_THAT(result.output, testing::AllOf(HasSubstr("0 8\n"), HasSubstr("can never happen")));
  EXPECT_FALSE(result.report.passed);
}

TEST_F(Exec, ACommandThatFailsPassesInNoReport) {
  folder.write("good.yaml", "devices: [{name: npu}]");
  EXPECT_EQ(run("nnemu exec good.yaml --json report.json --junit j.xml -- doubler compute fail"), 7);
  EXPECT_THAT(err, HasSubstr("FAILED: doubler exited with status 7"));
  EXPECT_EQ(report()["passed"], false);
  EXPECT_THAT(read_text(folder.path() / "j.xml"),
              HasSubstr("<failure message=\"doubler exited with status 7"));
}

}  // namespace
}  // namespace nnemu::test
