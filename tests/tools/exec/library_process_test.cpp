// These tests run the library in a separate process, configured only by environment variables.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using testing::HasSubstr;
using LibraryProcess = Shell;

TEST_F(LibraryProcess, HasAnAcceleratorWithoutAScenario) {
  EXPECT_EQ(run("NNEMU_REPORT=report.json doubler compute compute"), 0);
  EXPECT_EQ(out, "0 8\n0 8\n");
  EXPECT_EQ(err, "");
  EXPECT_EQ(report()["streams"][0]["ok"], 2);
  EXPECT_EQ(report()["compilations"][0]["steps"][0]["device"], "npu");
}

TEST_F(LibraryProcess, ABadScenarioIsPrintedOnceAndFailsTheCalls) {
  folder.write("bad.yaml", "devcies: []");
  EXPECT_EQ(run("NNEMU_SCENARIO=bad.yaml doubler fail"), 7);
  EXPECT_THAT(err, HasSubstr("bad.yaml:1"));
  EXPECT_EQ(err.find("bad.yaml:1"), err.rfind("bad.yaml:1"));
  run("NNEMU_LOG=1 NNEMU_SCENARIO=missing.yaml doubler");
  EXPECT_THAT(err, HasSubstr("ANeuralNetworksModel_create: OP_FAILED: the scenario could not be loaded"));
  EXPECT_THAT(err, HasSubstr("ANeuralNetworksModel_finish: UNEXPECTED_NULL"));
}

TEST_F(LibraryProcess, AReportThatCannotBeWrittenLeavesTheExitStatusAlone) {
  EXPECT_EQ(run("NNEMU_REPORT=/dev/null/report.json doubler compute"), 0);
  EXPECT_THAT(err, HasSubstr("report.json"));
}

TEST_F(LibraryProcess, TheReportNeverOverwritesTheScenario) {
  folder.write("phone.yaml", "devices: []");
  run("NNEMU_SCENARIO=phone.yaml NNEMU_REPORT=./phone.yaml doubler");
  EXPECT_THAT(err, HasSubstr("phone.yaml"));
  EXPECT_EQ(read_text(folder.path() / "phone.yaml"), "devices: []");
}

TEST_F(LibraryProcess, TheReportPassesOnlyIfTheProgramDoes) {
  for (const std::string ending : {"fail", "kill"}) {
    run("NNEMU_REPORT=report.json doubler compute");
    EXPECT_EQ(report()["passed"], true);
    run("NNEMU_REPORT=report.json doubler compute " + ending);
    EXPECT_EQ(report()["passed"], false) << ending;
  }
}

TEST_F(LibraryProcess, ReportsAfterTheProgramsOwnExitHandlers) {
  EXPECT_EQ(run("NNEMU_REPORT=report.json doubler compute late"), 0);
  EXPECT_EQ(report()["streams"][0]["ok"], 2);
  EXPECT_THAT(report().dump(), testing::Not(HasSubstr("1 compilation")));
}

TEST_F(LibraryProcess, ExitsWithWorkInFlightOnEitherClock) {
  for (const std::string clock : {"virtual", "real"}) {
    folder.write("slow.yaml", "{clock: " + clock + ", devices: [{name: npu, latency: {dispatch: 1000s}}]}");
    EXPECT_EQ(run("NNEMU_SCENARIO=slow.yaml NNEMU_REPORT=report.json doubler start"), 0);
    EXPECT_EQ(report()["streams"][0]["stuck"], 1);
    EXPECT_THAT(report().dump(), HasSubstr("1 event (1 of compilation 1)"));
  }
}

TEST_F(LibraryProcess, AForkedChildReportsOnlyIfItMadeCalls) {
  run("NNEMU_REPORT=idle-%p.json doubler idle; ls idle-* | wc -l");
  EXPECT_EQ(out, "1\n");
  run("NNEMU_REPORT=busy-%p.json doubler fork compute; ls busy-* | wc -l");
  EXPECT_EQ(out, "0 8\n2\n");
}

TEST_F(LibraryProcess, ExportsOnlyWhatItsHeadersDeclare) {
  const std::string library = (build_folder() / "lib/libneuralnetworks.so").string();
  const std::string headers = (source_folder() / "tools/neuralnetworks/include").string();
  run("grep -rhE '^[a-z_].*\\(' '" + headers +
      "' | grep -oE '(ANeuralNetworks|nnemu_)\\w+\\(' | tr -d '(' | sort");
  const std::string declared = out;
  run("nm -D --defined-only --format=just-symbols '" + library + "' | sort");
  EXPECT_EQ(out, declared);
  EXPECT_THAT(out, HasSubstr("ANeuralNetworksExecution_compute\n"));
  run("readelf -d '" + library + "' | grep SONAME");
  EXPECT_THAT(out, HasSubstr("[libneuralnetworks.so]"));
}

}  // namespace
}  // namespace nnemu::test
