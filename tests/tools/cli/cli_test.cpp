#include <gmock/gmock.h>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using testing::HasSubstr;

class Cli : public Shell {
 protected:
  Cli() {
    folder.write("s.yaml", R"(
devices: [{name: npu, latency: {operations: {ADD: {exponential: {mean: 1ms}}}}}]
models: {m: {inputs: {x: {type: float32, shape: [2]}}, operations: [{op: ADD, inputs: [x, x, 0], outputs: y}], outputs: y}}
workload: [{name: app, count: 20, inputs: [1, 2]}]
)");
  }

  bool exists(const char* file) const { return std::filesystem::exists(folder.path() / file); }
  bool has_unfinished_file() { return run("ls -A | grep part") == 0; }
};

TEST_F(Cli, ExitStatusTellsHeldBrokenAndBadApart) {
  EXPECT_EQ(run("nnemu run s.yaml"), 0);
  EXPECT_THAT(out, HasSubstr("PASSED"));
  EXPECT_EQ(run("nnemu run s.yaml --set 'workload.app.expect.ok=> 20' --junit j.xml"), 1);
  EXPECT_THAT(read_text(folder.path() / "j.xml"), HasSubstr("failures=\"1\""));
  EXPECT_EQ(run("nnemu run s.yaml --set workload.app.cont=2 --json report.json"), 2);
  EXPECT_EQ(out, "");
  EXPECT_EQ(err, "--set workload.app.cont=2: unknown key 'cont' in 'workload'\n  Did you mean 'count'?\n");
  EXPECT_FALSE(exists("report.json"));
}

TEST_F(Cli, TheSeedAloneDecidesTheReport) {
  EXPECT_EQ(run("nnemu run s.yaml --seed 5 --json - > report.json && nnemu run ./s.yaml --seed=5 --json "
                "/dev/stdout | cmp - report.json"),
            0);
  EXPECT_EQ(report()["seed"], 5);
  const auto mean = report()["streams"][0]["latency_ns"]["mean"];
  EXPECT_EQ(run("nnemu run s.yaml --seed 6 --json report.json"), 0);
  EXPECT_NE(report()["streams"][0]["latency_ns"]["mean"], mean);
}

TEST_F(Cli, AModelMayStandForAScenario) {
  EXPECT_EQ(
      run("nnemu run builtin:mobilenet_v1 --device edge-npu --json report.json "
          "--set models.model.type=quant8_asymm --set models.model.width=0.25 --set models.model.size=32"),
      0)
      << err;
  EXPECT_EQ(report()["compilations"][0]["steps"][0]["device"], "edge-npu");
  EXPECT_EQ(report()["streams"][0]["ok"], 100);
}

TEST_F(Cli, AModelIsKnownByItsContentsAndTakesAnyMixOfDevices) {
  std::filesystem::copy(source_folder() / "tests/fuzz/cases/small.tflite", folder.path() / "net.lite");
  // The model has a dynamic tensor, for which TFLite would refuse every delegate.
  ASSERT_EQ(run("nnemu run net.lite --device edge-npu+phone-gpu --device edge-npu --json report.json "
                "--set workload.app.framework=nnapi"),
            0)
      << err;
  std::vector<std::string> names;
  for (const nlohmann::json& device : report()["devices"].get<std::vector<nlohmann::json>>())
    names.push_back(device["name"]);
  EXPECT_THAT(names, testing::ElementsAre("edge-npu", "phone-gpu", "edge-npu-2", "nnapi-reference"));
}

TEST_F(Cli, SavedOutputsStayInsideTheirFolder) {
  EXPECT_EQ(run("nnemu run s.yaml --save-outputs 'a b' --set workload.app.name=../x"), 0) << err;
  const float doubled[] = {2, 4};
  EXPECT_THAT(read_text(folder.path() / "a b/%2E.%2Fx/output_0.npy"),
              testing::EndsWith(std::string(reinterpret_cast<const char*>(doubled), sizeof(doubled))));
}

TEST_F(Cli, MistakesAreFoundBeforeTheRun) {
  folder.write("empty.yaml", "");
  const std::string endless = "nnemu run s.yaml --set workload.app.count=1e12 ";
  const std::pair<std::string, const char*> mistakes[] = {
      {"nnemu", "usage:"},
      {"nnemu rnu", "Did you mean 'run'?"},
      {"nnemu s.yaml", "nnemu run s.yaml"},
      {"nnemu run", "no scenario"},
      {"nnemu run missing.yaml", "does not exist"},
      {"nnemu run empty.yaml", "is empty"},
      {"nnemu list edge", "Did you mean 'edge-"},
      {endless + "s.yaml", "takes one scenario"},
      {endless + "--jsn x", "Did you mean '--json'?"},
      {endless + "--seed x", "whole number"},
      {endless + "--device edge-npu", "not to a scenario"},
      {endless + "--json missing/r.json", "Create its folder"},
      {endless + "--json s.yaml", "named like an input"},
      {endless + "--json model.tflite", "named like an input"},
      {"nnemu compare --csv empty.yaml s.yaml s.yaml", "named like an input"},
      {"nnemu calibrate a.csv --output model.tflite", "named like an input"},
      {"nnemu calibrate s.yaml --output ./s.yaml", "its own file"},
      {"nnemu run mobilenet_v2", "builtin:mobilenet_v2"},
      {"nnemu run net.ort", "Convert the model"},
      {"nnemu compare s.yaml ''", "argument is empty"},
      {"nnemu --json r.json run s.yaml", "command first"},
      {"nnemu exec s.yaml --time-limit 5 -- true", "'--time-limit' is '5', which has no unit"},
      {"nnemu explore --merge a.json --seed 3", "no search options"},
      {endless + "--save-outputs -", "Name a folder"},
      {endless + "--json - --junit /dev/stdout", "its own file"},
      {endless + "--json a --json b", "given twice"},
      {endless + "--save-outputs s.yaml/x", "cannot be made"},
      {endless + "--save-outputs x --set values=never", "no outputs"},
  };
  for (const auto& [command, words] : mistakes) {
    EXPECT_EQ(run("timeout 60 " + command), 2) << command;
    EXPECT_THAT(err, HasSubstr(words)) << command;
  }
}

TEST_F(Cli, AFullDiskLeavesTheOldFile) {
  ASSERT_EQ(run("nnemu run s.yaml --seed 9 --json report.json"), 0);
  EXPECT_EQ(run("ulimit -f 1; nnemu run s.yaml --json report.json"), 2);
  EXPECT_THAT(err, HasSubstr("Free some disk space"));
  EXPECT_EQ(report()["seed"], 9);
  EXPECT_FALSE(has_unfinished_file());
  EXPECT_EQ(run("nnemu run s.yaml > /dev/full"), 2);
}

TEST_F(Cli, AFullDiskIsNotTakenForADamagedCache) {
  const std::string command =
      "nnemu run builtin:mobilenet_v1 --device phone-gpu --set values=never --set workload.app.cache=true";
  EXPECT_EQ(run("ulimit -f 8; " + command), 2);
  EXPECT_THAT(err, HasSubstr("a compilation cache cannot be written"));
}

TEST_F(Cli, OneOutputThatFailsReplacesNoOther) {
  ASSERT_EQ(run("nnemu run s.yaml --seed 9 --json report.json"), 0);
  for (const std::string command : {"run s.yaml", "explain s.yaml", "compare s.yaml --vary seed=1,2"}) {
    EXPECT_EQ(run("nnemu " + command + " --json report.json --html /dev/full"), 2) << command;
    EXPECT_EQ(report()["seed"], 9) << command;
  }
}

TEST_F(Cli, AClosedPipeEndsItQuietly) {
  run("{ env --default-signal=PIPE nnemu run s.yaml --set workload.app.count=9000 --json - --junit j.xml; "
      "echo $? > status; } | head -c 1");
  EXPECT_EQ(err, "");
  EXPECT_EQ(read_text(folder.path() / "status"), "141\n");
  EXPECT_FALSE(has_unfinished_file());
}

TEST_F(Cli, AnInterruptLeavesNoFile) {
  EXPECT_EQ(
      run("env --default-signal=INT nnemu run s.yaml --set workload.app.count=1e12 --json report.json &\n"
          "until ls -A | grep -q part || ! kill -0 $!; do sleep 0.02; done; sleep 0.1; kill -INT $!; wait "
          "$!"),
      130);
  EXPECT_FALSE(exists("report.json"));
  EXPECT_FALSE(has_unfinished_file());
}

TEST_F(Cli, AnInterruptLeavesNoFolder) {
  EXPECT_EQ(run("mkdir tmp; TMPDIR=tmp nnemu run s.yaml --set workload.app.count=1e12 --set "
                "workload.app.cache=true --save-outputs a/b &\n"
                "until find tmp -type f | grep -q . || ! kill -0 $!; do sleep 0.02; done; sleep 0.1; kill "
                "$!; wait $!"),
            143);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path() / "tmp"));
  EXPECT_FALSE(exists("a"));
}

TEST_F(Cli, DescribesItself) {
  const std::pair<const char*, const char*> answers[] = {{"--version", "nnemu 0."},
                                                         {"--help", "Exit status"},
                                                         {"run --help", "--save-outputs DIR"},
                                                         {"help list", "usage: nnemu list"},
                                                         {"list", "builtin:mobilenet_v2"},
                                                         {"list edge-npu", "latency:"},
                                                         {"schema", "json-schema.org"}};
  for (const auto& [arguments, words] : answers) {
    EXPECT_EQ(run(std::string("nnemu ") + arguments), 0) << arguments;
    EXPECT_THAT(out, HasSubstr(words));
  }
}

TEST_F(Cli, TheFirstExampleShowsFallbacksAndPasses) {
  std::filesystem::copy(source_folder() / "scenarios/flaky-npu.yaml", folder.path());
  EXPECT_EQ(run("nnemu run flaky-npu.yaml"), 0) << out << err;
  EXPECT_THAT(out, testing::AllOf(HasSubstr("fell back to the CPU"), HasSubstr("its driver died")));
}

}  // namespace
}  // namespace nnemu::test
