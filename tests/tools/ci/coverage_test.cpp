#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

class Zoo : public Shell {
 protected:
  Zoo() {
    std::filesystem::create_directories(folder.path() / "zoo/deeper");
    folder.write("zoo/=a,b.TFLITE",
                 read_text(source_folder() / "tests/emulator/calibrate/int8_with_float_input.tflite"));
    folder.write("zoo/deeper/net.onnx", read_text(source_folder() / "tests/fuzz/cases/small.onnx"));
    folder.write("zoo/._net.tflite", "metadata");
    folder.write("bare.yaml", "{access: direct, supports: {operations: []}}");
  }
};

TEST_F(Zoo, CountsEachFileOnceAndItsNeedsAreEnough) {
  const std::string command = "nnemu coverage zoo zoo/deeper/net.onnx --device bare.yaml --json report.json ";
  ASSERT_EQ(run("ln -s .. zoo/deeper/up; " + command), 0) << err;
  const nlohmann::json bare = report();
  EXPECT_EQ(bare["models"], 2);
  EXPECT_EQ(bare["whole"], 0);
  for (const std::size_t at : {0, 1}) {
    ASSERT_EQ(run(command + "--set 'devices.0.supports.also=" + bare["results"][at]["needs"].dump() + "'"), 0)
        << err;
    EXPECT_EQ(report()["results"][at]["status"], "whole");
  }
}

TEST_F(Zoo, AnUnreadableFileIsReportedAndInNoCount) {
  const std::string command =
      "cd zoo; nnemu coverage * --device ../bare.yaml --json ../report.json --csv ../m.csv";
  ASSERT_EQ(run(command), 0) << err;
  nlohmann::json expected = report();
  folder.write("zoo/broken.tflite", "not a model");
  EXPECT_EQ(run(command), 1);
  EXPECT_THAT(err, testing::StartsWith("broken.tflite: "));
  EXPECT_EQ(report()["unreadable"].size(), 1);
  expected["unreadable"] = report()["unreadable"];
  EXPECT_EQ(report(), expected);
  EXPECT_THAT(read_text(folder.path() / "m.csv"),
              testing::AllOf(testing::HasSubstr("\n\"'=a,b.TFLITE\",needs_additions,"),
                             testing::HasSubstr("\nbroken.tflite,unreadable,")));
  EXPECT_EQ(run("nnemu coverage zoo/broken.tflite --device bare.yaml"), 2);
}

TEST_F(Zoo, ALoopIsOneAdditionForABuiltInPhone) {
  folder.write("loop.yaml", R"(
phone: galaxy-s24
models:
  main: {inputs: {x: &one {type: float32, shape: [1]}}, operations: [{op: WHILE, inputs: [small, grow, x], outputs: y}], outputs: y}
  small: {inputs: {x: *one}, operations: [{op: LESS, inputs: [x, [9]], outputs: y}], outputs: y}
  grow: {inputs: {x: *one}, operations: [{op: ADD, inputs: [x, [1], 0], outputs: y}], outputs: y})");
  ASSERT_EQ(run("nnemu coverage --scenario loop.yaml --device npu --json report.json"), 0) << err;
  EXPECT_EQ(report()["best"][0]["add"], nlohmann::json::array({"WHILE"}));
  EXPECT_EQ(report()["best"][0]["whole"], 3);
}

TEST_F(Zoo, TakesTheDeviceFromAScenarioOrAPhone) {
  folder.write("phone.yaml", "devices: [{name: npu}, {name: gpu, access: direct}]");
  EXPECT_EQ(run("echo 'devices: [{name: a}, {name: b, access: direct}]' | nnemu coverage zoo --scenario - "
                "--device b --json report.json"),
            0)
      << err;
  EXPECT_EQ(report()["whole"], 2);
  EXPECT_EQ(run("nnemu coverage zoo --phone phone.yaml --device gpu --json report.json"), 0) << err;
  EXPECT_EQ(report()["device"], "gpu");
  for (const std::string options :
       {"zoo", "--device edge-npu", "absent --device edge-npu", "zoo --phone phone.yaml",
        "zoo --phone phone.yaml --device tpu", "bare.yaml --device edge-npu"})
    EXPECT_EQ(run("nnemu coverage " + options), 2) << options;
}

TEST_F(Zoo, ALinkToItselfIsAnUnreadableFile) {
  EXPECT_EQ(run("ln -s loop zoo/loop; nnemu coverage zoo/* --device bare.yaml --json report.json"), 1) << err;
  EXPECT_THAT(err, testing::StartsWith("zoo/loop: the model cannot be read"));
  EXPECT_EQ(report()["models"], 2);
}

}  // namespace
}  // namespace nnemu::test
