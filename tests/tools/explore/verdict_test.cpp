#include <gmock/gmock.h>

#include <string>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using testing::HasSubstr;

class ExploreVerdict : public Shell {
 protected:
  ExploreVerdict() {
    folder.write("s.yaml", R"(
devices: [{name: npu, latency: {operations: {RELU: 5ms}}}]
cpu: {latency: {operations: {RELU: 50ms}}}
models: {m: {inputs: {x: {type: float32, shape: [4]}}, operations: [{op: RELU, inputs: [x], outputs: y}], outputs: y}}
workload: [{name: app, count: 5}]
)");
  }

  int explore(const std::string& arguments) { return run("nnemu explore --json report.json " + arguments); }
  nlohmann::json findings() const { return report()["findings"]; }
};

TEST_F(ExploreVerdict, FailsAProgramThatWouldHangForever) {
  ASSERT_EQ(explore("--effects hang --runs 2 --time-limit 1s --output found.yaml -- relu_client"), 1) << err;
  EXPECT_EQ(findings().at(0)["symptom"], "would hang for ever");
  EXPECT_EQ(findings().at(0)["inevitable"], false);
  EXPECT_EQ(findings().at(0)["reproduced"], true);
}

TEST_F(ExploreVerdict, PassesAProgramWhoseWatchdogEndsTheHang) {
  EXPECT_EQ(explore("--effects hang --runs 4 --max-faults 1 --time-limit 60s -- relu_client watchdog"), 0)
      << out << err;
}

TEST_F(ExploreVerdict, FailsAProgramThatLeaksAfterAnError) {
  EXPECT_EQ(explore("--effects fail --runs 15 -- relu_client"), 0) << out << err;
  EXPECT_EQ(explore("--effects fail --runs 15 -- relu_client untidy"), 0) << out << err;
  for (const std::string habits : {"leak", "leak untidy"}) {
    ASSERT_EQ(explore("--effects fail --runs 15 -- relu_client " + habits), 1) << err;
    ASSERT_EQ(findings().size(), 1);
    EXPECT_EQ(findings()[0]["symptom"], "leaks execution objects");
    EXPECT_EQ(findings()[0]["faults"],
              nlohmann::json({"{device: npu, call: execute, nth: 1, fail: GENERAL_FAILURE}"}));
  }
  EXPECT_EQ(explore("--set 'faults=[{fail: GENERAL_FAILURE}]' --seeds-only --runs 1 -- relu_client leak"), 1);
  EXPECT_EQ(findings().size(), 1);
}

TEST_F(ExploreVerdict, DoesNotBlameAProgramForDetectingCorruption) {
  EXPECT_EQ(explore("--effects corrupt --runs 10 -- relu_client check"), 0) << out << err;
  ASSERT_EQ(explore("--effects corrupt --runs 5 -- relu_client assert"), 1) << err;
  EXPECT_EQ(findings().at(0)["inevitable"], true);
  ASSERT_EQ(explore("--effects corrupt --runs 5 -- relu_client segfault"), 1) << err;
  EXPECT_EQ(findings().at(0)["inevitable"], false);
}

TEST_F(ExploreVerdict, CorruptionDoesNotHideAnotherFailure) {
  ASSERT_EQ(
      explore("--set 'faults=[{nth: 1, corrupt: nan}]' --effects fail --runs 15 -- relu_client check strict"),
      1);
  for (const nlohmann::json& finding : findings())
    EXPECT_THAT(finding["faults"].dump(), testing::Not(HasSubstr("corrupt")));
}

TEST_F(ExploreVerdict, HoldsAProgramToTheStreamsExpectations) {
  const std::string search = "s.yaml --seeds-only --runs 2 --set 'workload.app.expect.max=";
  EXPECT_EQ(explore(search + "< 6ms' -- relu_client"), 0) << out << err;
  ASSERT_EQ(explore(search + "< 4ms' -- relu_client"), 1) << err;
  EXPECT_EQ(findings().at(0)["kind"], "expectation");
}

TEST_F(ExploreVerdict, AProgramMayRunOnProfilesWithNoScenario) {
  ASSERT_EQ(explore("--device phone-gpu --effects fail --runs 10 -- relu_client strict"), 1) << err;
  EXPECT_THAT(findings().at(0)["faults"].dump(), HasSubstr("device: phone-gpu"));
  EXPECT_EQ(explore(""), 2);
}

TEST_F(ExploreVerdict, DoesNotPassASearchThatCouldSeeNothing) {
  for (const std::string arguments : {
           "s.yaml --effects corrupt --set values=never --runs 9",
           "s.yaml --set 'faults=[{corrupt: nan}]' --set values=never --runs 9",
           "s.yaml --set 'faults=[{nth: 99, crash: {}}]' --runs 9",
           "s.yaml --effects delay --runs 9",
           "s.yaml --invent-faults --runs 1",
           "s.yaml --effects fail --set 'workload.app.devices=[cpu]' --runs 9",
           "--effects delay --runs 3 -- relu_client",
           "--runs 3 -- relu_client list",
           "--seeds-only --runs 3 -- relu_client list",
       }) {
    ASSERT_EQ(explore(arguments), 1) << arguments << err;
    EXPECT_EQ(report()["passed"], false) << arguments;
    EXPECT_TRUE(report()["inconclusive"].is_string()) << arguments;
  }
  EXPECT_EQ(explore("s.yaml --effects delay --runs 9 --set 'workload.app.expect.max=< 1h'"), 0);
  EXPECT_TRUE(report()["inconclusive"].is_null());
}

TEST_F(ExploreVerdict, MergedShardsAreInconclusiveOnlyIfAllAre) {
  const auto merged = [&](const std::string& options) {
    return run("for k in 0 1 2; do nnemu explore s.yaml " + options +
               " --shard $k/3 --json part$k.json; done\n" + "nnemu explore --merge part?.json");
  };
  EXPECT_EQ(merged("--effects delay --runs 3"), 1) << err;
  EXPECT_EQ(merged("--effects crash --runs 3"), 0) << err;
}

TEST_F(ExploreVerdict, ShardsThatReadDifferentFilesAreNotMerged) {
  EXPECT_EQ(run("for k in 0 1; do echo \"slots: 1$k\" > npu.yaml\n"
                "nnemu explore s.yaml --set devices.npu.profile=npu.yaml --runs 2 --shard $k/2 --json "
                "part$k.json || exit\n"
                "done"),
            0)
      << err;
  EXPECT_EQ(run("nnemu explore --merge part?.json"), 2);
}

TEST_F(ExploreVerdict, TriesFencedWorkThatFailsSilently) {
  int seeds_with_it = 0;
  for (int seed = 0; seed < 12; ++seed) {
    explore("s.yaml --set workload.app.mode=fenced --effects corrupt --runs 2 --seed " +
            std::to_string(seed));
    seeds_with_it += findings().dump().find("silent_failure") != std::string::npos;
  }
  EXPECT_GT(seeds_with_it, 0);
}

TEST_F(ExploreVerdict, AFullDiskStopsTheSearch) {
  // The cache is first written when a fault sends the model to the second device, so run 0 succeeds.
  folder.write("cached.yaml", R"(
devices: [{name: npu, caching: off, performance: 0.1}, {name: gpu, profile: phone-gpu}]
models: {m: {builtin: mobilenet_v1, width: 0.25, size: 128}}
workload: [{count: 1, cache: true}]
values: never
)");
  EXPECT_EQ(run("ulimit -f 16; nnemu explore cached.yaml --runs 1"), 0) << err;
  EXPECT_EQ(run("ulimit -f 16; nnemu explore cached.yaml --effects fail --runs 40"), 2) << out;
  EXPECT_EQ(run("ulimit -f 16; nnemu explore --runs 5 -- relu_client"), 2) << out;
}

}  // namespace
}  // namespace nnemu::test
