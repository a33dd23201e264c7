#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using namespace testing;

class Explore : public Shell {
 protected:
  Explore() {
    std::filesystem::create_directories(folder.path() / "app");
    folder.write("app/npu.yaml", "latency: {dispatch: 1ms}");
    folder.write("app/camera.yaml", R"(
devices: [{name: npu, profile: npu.yaml}]
models:
  add:
    inputs: {x: {type: float32, shape: [4]}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}]
    outputs: [y]
workload: [{name: camera, model: add, count: 10, devices: [npu]}]
)");
    folder.write("phone.yaml", read_text(source_folder() / "tests/buggy_client/phone.yaml"));
  }

  bool exists(const std::string& name) const { return std::filesystem::exists(folder.path() / name); }

  const std::string search = "nnemu explore app/camera.yaml --effects fail --runs 20 ";
};

TEST_F(Explore, PassesAndWritesNoScenarioIfNothingBreaks) {
  EXPECT_EQ(run("nnemu explore app/camera.yaml --runs 20 --output found.yaml --json report.json"), 0);
  EXPECT_THAT(out, HasSubstr("PASSED"));
  EXPECT_FALSE(exists("found.yaml"));
  EXPECT_EQ(report()["runs"], 20);
}

TEST_F(Explore, WritesEachCauseAsAScenarioThatFailsFromWhereItStands) {
  EXPECT_EQ(run("mkdir -p 'far/a way' && " + search + "--output 'far/a way/found.yaml'"), 1);
  EXPECT_THAT(out, HasSubstr("nnemu run 'far/a way/found-2.yaml'"));
  EXPECT_EQ(run("nnemu run 'far/a way/found.yaml'"), 1) << err;
  EXPECT_EQ(run("cd far/a* && nnemu run found-2.yaml"), 1) << err;
  EXPECT_EQ(run("ls -A far/a*"), 0);
  EXPECT_EQ(out, "found-2.yaml\nfound.yaml\n");
  EXPECT_EQ(run(search + "--fail-fast --output - >piped.yaml; nnemu run piped.yaml"), 1) << err;
}

TEST_F(Explore, FindsAndShrinksTheThreeBugsPlantedInAClient) {
  ASSERT_EQ(run("nnemu explore phone.yaml --output found.yaml --json report.json -- buggy_client"), 1) << err;
  const nlohmann::json findings = report()["findings"];
  // It also has no watchdog.
  const auto is_planted = [](const nlohmann::json& finding) {
    return finding["symptom"] != "would hang for ever";
  };
  EXPECT_EQ(std::count_if(findings.begin(), findings.end(), is_planted), 3);
  const auto expect_bug = [&](const std::string& symptom, int status,
                              const Matcher<std::vector<std::string>>& faults) {
    std::size_t at = 0;
    while (findings.at(at)["symptom"] != symptom) ++at;
    EXPECT_THAT(findings[at]["faults"].get<std::vector<std::string>>(), faults);
    const std::string file = at == 0 ? "found.yaml" : "found-" + std::to_string(at + 1) + ".yaml";
    EXPECT_EQ(run("nnemu exec " + file + " -- buggy_client"), status);
  };
  expect_bug("was ended by SIGSEGV", 128 + SIGSEGV, ElementsAre(HasSubstr("nth: 1, fail: GENERAL_FAILURE")));
  expect_bug("exited with status 1", 1, ElementsAre(ContainsRegex("execute, nth: 1, fail: .*_TRANSIENT")));
  expect_bug("was ended by SIGABRT", 128 + SIGABRT,
             UnorderedElementsAre("{device: npu, call: execute, nth: 1, fail: GENERAL_FAILURE}",
                                  "{device: gpu, call: execute, nth: 1, fail: GENERAL_FAILURE}"));
}

TEST_F(Explore, JudgesAProgramByItsTimeLimit) {
  EXPECT_EQ(run("nnemu explore phone.yaml --runs 1 --time-limit 1s --output found.yaml -- sh -c "
                "'buggy_client; sleep 600'"),
            1)
      << err;
  EXPECT_THAT(out, HasSubstr("sh ran past its time limit"));
  EXPECT_THAT(out, HasSubstr("nnemu exec found.yaml --time-limit 1s -- sh -c 'buggy_client; sleep 600'"));
}

TEST_F(Explore, SaysSoIfAProgramDoesNotFailAgain) {
  EXPECT_EQ(run("nnemu explore phone.yaml --runs 1 -- sh -c 'buggy_client; ! mkdir once'"), 1);
  EXPECT_THAT(out, HasSubstr("did not fail when tried again"));
}

TEST_F(Explore, RanksWriteTheirOwnFilesWhichMergeToTheWhole) {
  EXPECT_EQ(run(search + "--json whole.json"), 1);
  const std::string whole = out;
  run("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=3 " + search + "--json part.json\n" +
      "SLURM_PROCID=1 SLURM_NTASKS=3 " + search + "--json part.json\n" + search +
      "--shard 2/3 --json part-2.json");
  EXPECT_TRUE(exists("part-1-of-3.json"));
  EXPECT_EQ(run("SLURM_PROCID=1 SLURM_NTASKS=3 " + search + "--json part.json"), 0);
  // MPICH's rank wins over that of the Slurm task that runs its launcher.
  run("PMI_RANK=1 PMI_SIZE=3 SLURM_PROCID=0 SLURM_NTASKS=2 " + search + "--json mpich.json");
  EXPECT_EQ(run("cmp mpich-1-of-3.json part-1-of-3.json"), 0);
  EXPECT_EQ(run("nnemu explore --merge part-*.json --json merged.json"), 1) << err;
  EXPECT_EQ(out, whole);
  EXPECT_EQ(run("cmp whole.json merged.json"), 0);
  EXPECT_EQ(run("nnemu explore --merge part-*.json --output found.yaml; nnemu run found.yaml"), 1) << err;
  EXPECT_EQ(run("nnemu explore --merge part-*-of-3.json"), 2);
  EXPECT_THAT(err, HasSubstr("shard 2/3 is missing"));

  run("SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=3 " + search);
  EXPECT_EQ(out, whole) << "a batch script is not one of its tasks";
}

TEST_F(Explore, CtrlCEndsTheSearchWithWhatItHasFound) {
  // The program itself sends the signal, once, from the first run in which it fails.
  folder.write("client.sh", "buggy_client && exit; mkdir sent && kill -INT $PPID; exit 3");
  EXPECT_EQ(run("mkdir tmp; TMPDIR=tmp env --default-signal=INT nnemu explore phone.yaml --runs 100000 "
                "--json report.json -- sh client.sh"),
            128 + SIGINT);
  EXPECT_THAT(out, HasSubstr("INTERRUPTED"));
  EXPECT_EQ(report()["interrupted"], true);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path() / "tmp"));
}

TEST_F(Explore, RefusesBadInputBeforeItSearches) {
  for (const auto& [arguments, words] :
       std::map<std::string, std::string>{{"--runs 0", "at least 1"},
                                          {"--effects crsh", "'crash'"},
                                          {"--max-faults 0", "from 1"},
                                          {"--seeds-only --invent-faults", "generates no faults"},
                                          {"--shard 2/2", "0/2 and 1/2"},
                                          {"--shard 0/2 --fail-fast", "with several shards"},
                                          {"--time-limit 1s", "is for a command"},
                                          {"--output app/camera.yaml", "its own file"},
                                          {"--output phone.yaml", "will not replace it"},
                                          {"--output absent/found.yaml", "Create its folder"},
                                          {"--merge", "not a result of explore"},
                                          {"-- true", "without calling any emulated device"},
                                          {"-- ./absent", "cannot run it"}}) {
    EXPECT_EQ(run("nnemu explore app/camera.yaml " + arguments), 2) << arguments;
    EXPECT_THAT(err, HasSubstr(words));
  }
}

}  // namespace
}  // namespace nnemu::test
