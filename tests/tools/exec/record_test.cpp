#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "emulator/scenario/load.h"
#include "tests/emulator/models/tflite_writer.h"
#include "tests/support/recorded_program.h"

namespace nnemu::test {
namespace {

class Record : public RecordedProgram {
 protected:
  Record() {
    folder.write("phone.yaml", R"(
devices:
  - name: npu
    access: [nnapi, direct]
    supports: {except: [NEG]}
    latency: {dispatch: {uniform: {min: 1ms, max: 2ms}}, burst_dispatch: 100us, prepare: 7ms}
)");
  }

  // Writes the file of the graph that tflite_host runs.
  void write_tflite_model() {
    TfliteWriter writer;
    int latest = writer.input(named("tensor0", f32({4})));
    for (const fb::Code code : {RELU, NEG, NEG, RELU})
      latest = writer.add(code, {latest}, named("tensor" + std::to_string(latest + 1), f32({4})));
    folder.write("net.tflite", writer.bytes({latest}));
  }

  Scenario recorded() const {
    return load_scenario(ScenarioSource::from_file(folder.path() / "app/scenario.yaml"));
  }
  bool exists(const char* path) const { return std::filesystem::exists(folder.path() / path); }
};

TEST_F(Record, AnNnapiProgramReplaysWithItsInputs) {
  expect_same_replay("doubler compute compute again compute");
  const Scenario scenario = recorded();
  EXPECT_EQ(scenario.models.size(), 1);
  EXPECT_THAT(scenario.workload[0].inputs->front().numbers(), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(
      run("nnemu explain app/scenario.yaml && nnemu compare app/scenario.yaml --vary devices.npu.slots=1,2"),
      0)
      << err;
}

TEST_F(Record, KeepsHowTheProgramCallsNnapi) {
  for (const std::string style : {"npu-burst", "fenced", "npu-device"}) {
    SCOPED_TRACE(style);
    expect_same_replay("stream_client " + style);
    const StreamSpec stream = recorded().workload[0];
    EXPECT_EQ(stream.devices.size(), style.starts_with("npu") ? 1 : 0);
    EXPECT_EQ(stream.mode == Mode::kBurst, style.ends_with("burst"));
    EXPECT_EQ(stream.mode == Mode::kFenced, style == "fenced");
    EXPECT_EQ(stream.memory == MemoryPlace::kDevice, style.ends_with("device"));
  }
}

TEST_F(Record, KeepsTheArrivalsOfModelsThatTakeTurns) {
  expect_same_replay("doubler second compute swap compute swap compute swap compute compute swap compute");
  EXPECT_EQ(recorded().workload[0].arrivals->size(), 3);
}

TEST_F(Record, JoinsTheProcessesOfACommand) {
  // Each process draws its own random times, whereas a replay has one sequence of them.
  folder.write("phone.yaml", "devices: [{name: npu, latency: {dispatch: 1ms, prepare: 7ms}}]");
  expect_same_replay("sh -c 'doubler compute; stream_client npu' ");
}

TEST_F(Record, KeepsTheFaultsAndExpectations) {
  EXPECT_EQ(run("nnemu exec phone.yaml --set 'faults=[{nth: 2, fail: GENERAL_FAILURE}]' --set "
                "models.m=builtin:mobilenet_v1 --set models.m.width=0.25 --set 'workload=[{expect: "
                "{fallbacks: 0}}]' "
                "--record app -- doubler compute compute"),
            1)
      << err;
  EXPECT_EQ(run("nnemu run app/scenario.yaml --json report.json"), 1) << err;
  EXPECT_EQ(report()["streams"][0]["fallbacks"], 1);
}

TEST_F(Record, AProgramThatIsKilledIsRecordedUpToThen) {
  EXPECT_EQ(run("nnemu exec phone.yaml --record app -- doubler compute compute kill"), 137) << err;
  EXPECT_EQ(recorded().workload[0].count, 2);
}

TEST_F(Record, ATfliteProgramReplaysFromItsOwnFile) {
  write_tflite_model();
  expect_same_replay("tflite_host net.tflite libnnemu_tflite.so");
  EXPECT_EQ(report()["streams"][0]["partitions"].size(), 3);
  EXPECT_THAT(recorded().workload[0].inputs->front().numbers(), ElementsAre(1, -2, 3, -4));
}

TEST_F(Record, ATfliteGraphWithNoPartitionIsRecordedToo) {
  write_tflite_model();
  EXPECT_EQ(
      run("nnemu exec phone.yaml --set 'devices.npu.supports.except=[NEG, RELU]' --record app -- tflite_host "
          "net.tflite libnnemu_tflite.so"),
      0)
      << err;
  EXPECT_EQ(recorded().workload[0].count, 1);
}

TEST_F(Record, ReplacesNothing) {
  for (const char* name : {"scenario.yaml", "models", "inputs"}) {
    EXPECT_EQ(run(std::string("rm -rf app; mkdir app; echo mine > app/") + name +
                  "; nnemu exec phone.yaml --record app -- touch ran"),
              2);
    EXPECT_EQ(read_text(folder.path() / "app" / name), "mine\n");
    EXPECT_FALSE(exists("ran"));
  }
  EXPECT_EQ(
      run("nnemu exec phone.yaml --record new -- sh -c 'doubler compute; echo mine > new/scenario.yaml'"), 2);
  EXPECT_EQ(run("ls -A new; cat new/*"), 0);
  EXPECT_EQ(out, "scenario.yaml\nmine\n");
}

TEST_F(Record, LeavesNothingBehindIfItFails) {
  for (const std::string command : {"doubler", "no-such-program", "tflite_host libnnemu_tflite.so"}) {
    EXPECT_EQ(run("nnemu exec phone.yaml --record deep/app -- " + command), 2) << command;
    EXPECT_FALSE(exists("deep")) << command;
  }
  EXPECT_EQ(run("nnemu exec phone.yaml --record phone.yaml -- doubler compute"), 2);
}

TEST_F(Record, ADamagedModelIsBadInput) {
  ASSERT_EQ(run("nnemu exec phone.yaml --record app -- doubler compute"), 0) << err;
  for (const std::string size : {"40", "3"}) {
    EXPECT_EQ(run("truncate -s " + size + " app/models/model1.nnapi; nnemu run app/scenario.yaml"), 2);
    EXPECT_THAT(err, HasSubstr("model1.nnapi"));
  }
}

}  // namespace
}  // namespace nnemu::test
