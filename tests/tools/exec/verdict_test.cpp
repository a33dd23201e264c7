// These tests check the exit status of `nnemu exec` for programs that exit with 0.

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

// This many executions make the journal grow.
constexpr const char* kManyExecutions = " $(yes compute | head -9000)";

class ExecVerdict : public Shell {
 protected:
  // An execution takes 5 ms. `more` is added to the scenario. The time limit turns a hang into a failure.
  int exec(const std::string& more, const std::string& command) {
    folder.write("s.yaml", "devices: [{name: npu, latency: {operations: {ADD: 5ms}}}]\n" + more);
    std::filesystem::remove(folder.path() / "report.json");
    const int status = run("nnemu exec s.yaml --time-limit 60s --json report.json -- " + command);
    if (status == 2) {
      EXPECT_FALSE(std::filesystem::exists(folder.path() / "report.json")) << command;
      EXPECT_THAT(err, testing::Not(testing::ContainsRegex("PASSED|FAILED"))) << command;
    } else {
      EXPECT_EQ(report()["passed"], status == 0) << command;
    }
    return status;
  }

  static std::string with_stream(const std::string& keys) {
    return "models: {m: {builtin: mobilenet_v1, width: 0.25}}\nworkload: [{model: m, " + keys + "}]";
  }
};

TEST_F(ExecVerdict, AHangFails) {
  EXPECT_EQ(exec("faults: [{device: npu, call: execute, hang: forever}]", "doubler compute"), 1);
  EXPECT_EQ(exec("faults: [{device: npu, call: prepare, hang: forever}]", "doubler"), 1);
}

TEST_F(ExecVerdict, WrongValuesFail) {
  EXPECT_EQ(exec("faults: [{device: npu, call: execute, corrupt: zeros}]", "doubler compute"), 1);
  EXPECT_EQ(exec("faults: [{device: npu, call: fence, corrupt: silent_failure}]", "doubler chain"), 1);
}

TEST_F(ExecVerdict, AnErrorThatTheProgramSurvivesFailsOnlyIfExpectSaysSo) {
  const std::string faults =
      "faults: [{device: npu, nth: 1, fail: GENERAL_FAILURE}, {device: cpu, fail: GENERAL_FAILURE}]\n";
  EXPECT_EQ(exec(faults, "doubler compute compute"), 0);
  EXPECT_EQ(report()["streams"][0]["failed"], 1);
  EXPECT_EQ(exec(faults + with_stream("expect: {failed: 0}"), "doubler compute compute"), 1);
}

TEST_F(ExecVerdict, ExpectationsAndDeadlinesApply) {
  EXPECT_EQ(exec(with_stream("expect: {p99: '< 6ms'}"), "doubler compute again compute"), 0);
  EXPECT_EQ(exec(with_stream("expect: {p99: '< 4ms'}"), "doubler compute"), 1);
  EXPECT_EQ(exec(with_stream("deadline: 6ms, expect: {late: 0}"), "doubler compute"), 0);
  EXPECT_EQ(exec(with_stream("deadline: 4ms, expect: {late: 0}"), "doubler compute"), 1);
}

TEST_F(ExecVerdict, AJournalThatCannotBeWrittenGivesNoVerdict) {
  EXPECT_EQ(exec("", std::string("doubler starve") + kManyExecutions), 2);
  EXPECT_EQ(exec("", "doubler starve fork compute"), 2);
  EXPECT_EQ(exec("", "sh -c 'ulimit -f 0; doubler compute >/dev/null'"), 2);
  EXPECT_EQ(exec("", "sh -c 'rm $NNEMU_SCENARIO; doubler compute'"), 2);
}

TEST_F(ExecVerdict, AJournalThatWasDamagedGivesNoVerdict) {
  for (const std::string damage : {"truncate -s 0 0", "truncate -s 100 0",
                                   "truncate -s 100 0; truncate -s 1M 0", "rm 0", "rm 1", "rm *"}) {
    EXPECT_EQ(exec("", "sh -c 'doubler compute; doubler compute; cd $NNEMU_JOURNAL && { " + damage + "; }'"),
              2);
  }
}

TEST_F(ExecVerdict, AProcessThatOutlivesTheCommandGivesNoVerdict) {
  EXPECT_EQ(
      exec(
          "clock: real\nfaults: [{device: npu, nth: 2, hang: forever}]",
          "sh -c 'doubler compute compute > first & echo $! > pid; until [ -s first ]; do sleep 0.01; done'"),
      2);
  EXPECT_EQ(run("kill $(cat pid)"), 0);
}

TEST_F(ExecVerdict, ALauncherThatDropsTheVariablesDoesNotEscapeTheScenario) {
  EXPECT_EQ(exec("faults: [{device: npu, corrupt: zeros}]",
                 "env -u NNEMU_JOURNAL -u NNEMU_SCENARIO doubler compute"),
            1);
  EXPECT_EQ(report()["streams"][0]["wrong"], 1);
}

TEST_F(ExecVerdict, AThreadThatIsStillComputingAtExitIsNotStuck) {
  for (const std::string clock : {"virtual", "real"}) EXPECT_EQ(exec("clock: " + clock, "doubler worker"), 0);
}

TEST_F(ExecVerdict, UnderTheRealClockAProgramMayCloseItsDescriptors) {
  EXPECT_EQ(exec("clock: real", "doubler compute async daemon compute async chain"), 0);
  EXPECT_EQ(report()["streams"][0]["ok"], 6);
  EXPECT_EQ(std::filesystem::file_size(folder.path() / "mine"), 0);
}

TEST_F(ExecVerdict, UnderTheRealClockAProgramMayLeaveMainByPthreadExit) {
  EXPECT_EQ(exec("clock: real", "doubler async start leave"), 0);
  EXPECT_EQ(report()["streams"][0]["ok"], 2);
}

}  // namespace
}  // namespace nnemu::test
