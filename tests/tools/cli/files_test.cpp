#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

class Files : public Shell {
 protected:
  Files() {
    const std::string scenario = R"({"format": 1,
 "devices": [{"name": "npu"}],
 "models": {"m": {"inputs": {"x": {"type": "float32", "shape": [2]}},
                  "operations": [{"op": "ADD", "inputs": ["x", "x", 0], "outputs": "y"}], "outputs": "y"}},
 "workload": [{"name": "app", "count": 2, "devices": ["npu"]}]})";
    for (const char* name : {"s.yaml", "s.json", "other.yaml", "other.json"}) folder.write(name, scenario);
    folder.write("notes", "Written by hand.\n");
    folder.write("table.csv",
                 "model,width,size,latency_ms\nmobilenet_v1,0.25,128,1\nmobilenet_v1,0.5,128,2\nmobilenet_v1,"
                 "1,128,6\n");
  }

  std::string text_of(const std::string& name) const { return read_text(folder.path() / name); }

  void expect_refusal(const std::string& command, const std::string& kept) {
    const std::string before = text_of(kept);
    ASSERT_FALSE(before.empty()) << kept;
    EXPECT_EQ(run(command), 2) << command;
    EXPECT_EQ(text_of(kept), before) << command;
  }

  const std::string calibrate = "nnemu calibrate table.csv --output ";
  const std::string explore = "nnemu explore s.json --effects fail --runs 9 --output ";
  // Each is followed by a file's name.
  const std::vector<std::string> writers = {"nnemu run s.json --json ",
                                            "nnemu run s.json --junit ",
                                            "nnemu run s.json --html ",
                                            "nnemu run s.json --trace ",
                                            "nnemu explain s.json --json ",
                                            "nnemu explain s.json --html ",
                                            "nnemu compare s.json s.yaml --json ",
                                            "nnemu compare s.json s.yaml --csv ",
                                            "nnemu compare s.json s.yaml --html ",
                                            "nnemu explore s.json --runs 2 --json ",
                                            explore,
                                            calibrate};
};

TEST_F(Files, NoOutputReplacesAnInputOrAHandWrittenFile) {
  ASSERT_EQ(run("ln -s s.json soft; ln s.json hard; mkdir sub"), 0);
  for (const std::string& writer : writers) {
    for (const char* name :
         {"s.json", "soft", "hard", "sub/../s.json", "other.json", "other.yaml", "table.csv", "notes"})
      expect_refusal(writer + name, name);
  }
  expect_refusal("nnemu compare --json other.json s.json --vary seed=1,2", "other.json");
}

TEST_F(Files, EachCommandReplacesItsOwnOutputOrAnEmptyFile) {
  for (const std::string& writer : writers) {
    ASSERT_LE(run("rm -f out*; touch out; " + writer + "out"), 1) << writer << err;
    EXPECT_FALSE(text_of("out").empty()) << writer;
    EXPECT_LE(run("ln out out-before; " + writer + "out"), 1) << writer << err;
    EXPECT_FALSE(std::filesystem::equivalent(folder.path() / "out", folder.path() / "out-before")) << writer;
  }
}

TEST_F(Files, AGeneratedFileThatWasEditedIsHandWritten) {
  for (const std::string& writer : {calibrate, explore}) {
    for (const std::string edit : {"s/: [0-9]/&1/", "$a slots: 2", "$d"}) {
      ASSERT_EQ(run("rm -f out*; " + writer + "out.yaml; sed -i '" + edit + "' out.yaml"), 0);
      expect_refusal(writer + "out.yaml", "out.yaml");
    }
    EXPECT_LE(run("rm out*; " + writer + "out.yaml; sed -i 's/$/\r/' out.yaml; " + writer + "out.yaml"), 1)
        << err;
  }
}

TEST_F(Files, AnEarlierOutputThatIsNowAnInputIsKept) {
  ASSERT_EQ(run(calibrate + "profile.yaml; " + explore + "found.yaml"), 1) << err;
  expect_refusal(calibrate + "found.yaml", "found.yaml");
  expect_refusal(explore + "profile.yaml", "profile.yaml");
  expect_refusal("nnemu explore found.yaml --runs 1 --output ./found.yaml", "found.yaml");
  expect_refusal("cp s.yaml mine-2.yaml; " + explore + "mine.yaml", "s.yaml");
  EXPECT_EQ(text_of("mine-2.yaml"), text_of("s.yaml"));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "mine.yaml"));

  ASSERT_EQ(run("nnemu explore s.json --runs 2 --json shard.json; ln shard.json linked.json"), 0);
  expect_refusal("nnemu explore --merge shard.json --json linked.json", "linked.json");
}

TEST_F(Files, OutputsOfVersion01AreStillReplaced) {
  const std::string profile = R"(description: The device measured in m.csv
source: "Fitted to m.csv by nnemu calibrate. Mean and worst error: fitted 0.7% and 1.2% (4 rows)."

# Nothing else was measured: what it supports and claims, and its compile time, are the defaults.
latency:
  compute: 75.95 GOPS
  # memory: the fit finds no cost in it
)";
  folder.write("edited.yaml", profile + "slots: 2\n");
  expect_refusal(calibrate + "edited.yaml", "edited.yaml");
  folder.write("old.yaml", profile);
  EXPECT_EQ(run(calibrate + "old.yaml"), 0) << err;

  const std::string finding =
      "# Shrunk by nnemu explore from s.yaml.\n# app: expected stuck == 0, was 1\n# To see it: nnemu run "
      "f.yaml\nseed: 0\n";
  folder.write("edited.yaml", finding + "# Keep this one.\n");
  expect_refusal(explore + "edited.yaml", "edited.yaml");
  folder.write("f.yaml", finding);
  EXPECT_EQ(run(explore + "f.yaml"), 1) << err;
}

TEST_F(Files, SavedOutputsReplaceOnlyEarlierSavedOutputs) {
  const std::string save = "nnemu run s.json --save-outputs out";
  ASSERT_EQ(run(save + " && " + save), 0) << err;
  expect_refusal(save + " --set 'workload.app.inputs=[out/app/output_0.npy]'", "out/app/output_0.npy");
  ASSERT_EQ(run("mkdir samples; cp out/app/output_0.npy samples/a.npy"), 0);

  EXPECT_EQ(run("nnemu run s.json --set workload.app.inputs=samples --save-outputs elsewhere"), 0) << err;
  EXPECT_EQ(run("nnemu run s.json --set workload.app.inputs=samples --save-outputs samples"), 2);
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "samples/app"));
  expect_refusal("ln -sf ../../samples/a.npy out/app/output_0.npy; " + save, "samples/a.npy");
}

TEST_F(Files, AFullDiskSavesNoOutputAtAll) {
  folder.write("two.yaml", R"(
models:
  small: {inputs: {x: {type: float32, shape: [2]}}, operations: [{op: RELU, inputs: [x], outputs: y}], outputs: y}
  large: {inputs: {x: {type: float32, shape: [9000]}}, operations: [{op: RELU, inputs: [x], outputs: y}], outputs: y}
workload: [{model: small}, {model: large}]
)");
  EXPECT_EQ(run("ulimit -f 8; nnemu run two.yaml --save-outputs out/deep"), 2);
  EXPECT_THAT(err, testing::HasSubstr("output_0.npy"));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "out"));
}

TEST_F(Files, AProgramsReportReplacesNeitherItNorItsScenario) {
  ASSERT_EQ(run("cp \"$(command -v relu_client)\" app"), 0);
  expect_refusal("nnemu exec s.json --json app -- ./app", "app");
  for (const std::string name : {"s.json", "notes"}) {
    const std::string before = text_of(name);
    run("NNEMU_SCENARIO=s.json NNEMU_REPORT=" + name + " relu_client");
    EXPECT_EQ(text_of(name), before);
  }
  EXPECT_EQ(run("for i in 1 2; do NNEMU_REPORT=report.json relu_client; done"), 0);
  EXPECT_EQ(err, "");
  EXPECT_EQ(report()["streams"][0]["ok"], 5);
}

}  // namespace
}  // namespace nnemu::test
