#include <gmock/gmock.h>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using testing::HasSubstr;

class Answers : public Shell {
 protected:
  Answers() {
    folder.write("s.yaml", R"(
devices:
  - {name: "it's $(odd) one", supports: {except: [{rank: "> 4"}, TANH]}, latency: {dispatch: {exponential: {mean: 1ms}}}}
cpu: {latency: {per_operation: 2ms}}
models:
  m:
    inputs: {x: {type: float32, shape: [2]}}
    operations: [{op: ABS, inputs: [x], outputs: a}, {op: TANH, inputs: [a], outputs: b}, {op: ABS, inputs: [b], outputs: y}]
    outputs: y
workload: [{name: app, count: 20}]
)");
  }

  static constexpr const char* kSmallModel =
      "builtin:mobilenet_v1 --set models.model.size=32 --set models.model.width=0.25";
};

TEST_F(Answers, DevicesThatRefuseAlikeShareALine) {
  ASSERT_EQ(run("nnemu run s.yaml --set 'devices=[{name: a, supports: {operations: ABS}}, "
                "{name: b, supports: {operations: ABS}}]'"),
            0);
  EXPECT_THAT(out, HasSubstr("a and b do not run TANH: not in supports.operations\n"));
}

TEST_F(Answers, NamesTheBacklogOfALaterStageThatIsReadyLate) {
  const std::string pipeline =
      "nnemu run s.yaml --set workload.app.every=30ms "
      "--set 'workload.1={name: next, after: app, mode: fenced}' --set workload.next.start=";
  ASSERT_EQ(run(pipeline + "200ms"), 0);
  EXPECT_THAT(out, HasSubstr("it is ready 200 ms later than its earlier stage, app"));
  ASSERT_EQ(run(pipeline + "20ms"), 0);
  EXPECT_THAT(out, testing::Not(HasSubstr("backlog")));
}

TEST_F(Answers, SaysThatAnUnknownModelMayBeAFile) {
  folder.write("t.csv", "model,latency_ms\nssd,12\n");
  EXPECT_EQ(run("nnemu calibrate t.csv"), 2);
  EXPECT_THAT(err, HasSubstr("may also be a .tflite or .onnx file"));
}

TEST_F(Answers, ThePrintedArgumentsGiveThePredictedLatency) {
  ASSERT_EQ(run("nnemu explain s.yaml --json report.json"), 0) << err;
  const nlohmann::json first = report()["streams"][0]["suggestions"][0];
  EXPECT_GT(first["gain_ns"], 0);
  const std::size_t begin = out.find("--set ");
  ASSERT_EQ(run("nnemu run s.yaml --json report.json " + out.substr(begin, out.find('\n', begin) - begin)), 0)
      << err;
  EXPECT_EQ(report()["streams"][0]["latency_ns"]["mean"], first["after_ns"]);
}

TEST_F(Answers, ThePrintedArgumentsAvoidANameThatCannotBeShown) {
  ASSERT_EQ(run(R"(nnemu explain s.yaml --set 'workload.0.name="a\eb"' --set devices.0.latency.dispatch=1s)"),
            0)
      << err;
  EXPECT_THAT(out, HasSubstr("--set 'workload.0.devices="));
}

TEST_F(Answers, ExitStatusFollowsTheExpectations) {
  EXPECT_EQ(run("nnemu explain s.yaml --set workload.app.expect.steps=1"), 1);
  EXPECT_THAT(out, HasSubstr("failed: it was 3"));
  EXPECT_EQ(run("nnemu compare s.yaml --vary workload.app.expect.steps=1,3"), 1);
  EXPECT_THAT(out, HasSubstr("FAILED"));
}

TEST_F(Answers, MistakesAreNamedAndLeaveNoFile) {
  const std::pair<const char*, const char*> cases[] = {
      {"explain s.yaml --stream apps", "app"},
      {"explain s.yaml --set workload=[]", "no workload"},
      {"compare s.yaml", "nothing to compare"},
      {"compare s.yaml --vary cpu.slots=1,none", "--vary cpu.slots=none"},
      {"compare s.yaml --device edge-npu --device phone-gpu", "--device applies to"},
      {"compare s.yaml --vary seed=1,2 --csv s.yaml", "named like an input"},
  };
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(run(std::string("nnemu ") + arguments + " --json report.json"), 2) << arguments;
    EXPECT_THAT(err, HasSubstr(message));
    EXPECT_NE(run("ls -A | grep report"), 0);
  }
}

TEST_F(Answers, AModelRunsOnEachMixOfDevicesWithTheSameDraws) {
  folder.write("twin.yaml", "profile: phone-gpu\n");
  ASSERT_EQ(run(std::string("nnemu compare ") + kSmallModel +
                " --device phone-gpu --device twin.yaml --device edge-npu+phone-gpu --json - > report.json"),
            0)
      << err;
  const nlohmann::json rows = report()["rows"];
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[0]["labels"][0], "CPU alone");
  EXPECT_EQ(rows[1]["p99_ns"], rows[2]["p99_ns"]);
  EXPECT_EQ(rows[3]["cpu_operations"], 0);
}

TEST_F(Answers, ComparedDevicesKeepTheirNames) {
  folder.write("a.yaml", "latency: {dispatch: 1s}\n");
  folder.write("b.yaml", "latency: {dispatch: 1s}\n");
  ASSERT_EQ(run(std::string("nnemu compare ") + kSmallModel +
                " --device a.yaml --device b.yaml --json report.json "
                "--set devices.b.latency.dispatch=2s --set 'faults=[{call: execute, delay: 1s}]'"),
            0)
      << err;
  const nlohmann::json rows = report()["rows"];
  EXPECT_NEAR(rows[0]["mean_ns"], 0, 1e8);
  EXPECT_NEAR(rows[1]["mean_ns"], 2e9, 1e8);
  EXPECT_NEAR(rows[2]["mean_ns"], 3e9, 1e8);
  EXPECT_THAT(out, HasSubstr("key: a, b, nnapi-reference."));
}

TEST_F(Answers, AModelAloneRunsOnEveryBuiltInDevice) {
  ASSERT_EQ(run(std::string("nnemu compare ") + kSmallModel + " --csv -"), 0) << err;
  EXPECT_THAT(out, testing::StartsWith("device,stream,executions,"));
  EXPECT_THAT(out, testing::AllOf(HasSubstr("\nedge-npu,"), HasSubstr("\nphone-gpu,"),
                                  testing::Not(HasSubstr("phone-cpu"))));
}

using OnnxRuntimeWording = Shell;

TEST_F(OnnxRuntimeWording, SaysProviderForDelegate) {
  folder.write("net.onnx", read_text(source_folder() / "tests/fuzz/cases/small.onnx"));
  folder.write("bare.yaml", "{access: direct, supports: {operations: []}}");
  EXPECT_EQ(run("nnemu run net.onnx --device bare.yaml"), 0) << err;
  EXPECT_THAT(out, HasSubstr("the bare provider does not take"));
  EXPECT_EQ(run("nnemu explain net.onnx --device bare.yaml"), 0) << err;
  EXPECT_THAT(out, HasSubstr("No provider took any node"));
}

}  // namespace
}  // namespace nnemu::test
