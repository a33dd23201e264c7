// These tests run a program that uses the real ONNX Runtime in a separate process.

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/emulator/onnx/onnx_model.h"
#include "tests/support/recorded_program.h"

namespace nnemu::test {
namespace {

class OnnxRuntimeProgram : public RecordedProgram {
 protected:
  OnnxRuntimeProgram() {
    folder.write("phone.yaml", R"(
devices: [{name: npu, access: direct, supports: {except: [Neg, MaxPool]}, latency: {dispatch: 1ms}}]
)");
  }

  void add_model(const OnnxModel& model) {
    std::filesystem::copy_file(model.write(), folder.path() / "net.onnx");
  }
};

TEST_F(OnnxRuntimeProgram, ItsReportAgreesWithThePrediction) {
  add_model(OnnxModel("13 | x:float[8,64] | a=Relu(x) b=Neg(a) c=Abs(b) y=Neg(c)"));
  ASSERT_EQ(run("nnemu exec phone.yaml --json report.json -- onnxruntime_host net.onnx 1 1"), 0) << err;
  const nlohmann::json real = report()["streams"][0];
  EXPECT_EQ(real["cpu_nodes"][0]["operator"], "Neg");
  ASSERT_EQ(
      run("nnemu run phone.yaml --json report.json --set models.net=net.onnx --set 'workload=[{count: 2}]'"),
      0)
      << err;
  for (const char* field : {"framework", "ok", "partitions", "cpu_nodes", "latency_ns"})
    EXPECT_EQ(real.at(field), report()["streams"][0].at(field)) << field;
}

TEST_F(OnnxRuntimeProgram, ReplaysAsItWasRecorded) {
  add_model(
      OnnxModel(R"(13 | x:float[1,2,5,5] W:float[2,2,3,3] Z:float[]=0 | c=Conv<auto_pad="SAME_UPPER">(x,W) )"
                "n=Neg(c) s=ReduceSum<keepdims=0>(n) l=Less(s,Z) "
                "y=If(l)<then_branch=a()=>(float[1,2,5,5] p){p=Relu(n)},else_branch=b()=>(float[1,2,5,5] "
                "q){q=Abs(n)}>"));
  expect_same_replay("onnxruntime_host net.onnx 1 1 1");
  EXPECT_EQ(report()["streams"][0]["input_source"], "given");
}

TEST_F(OnnxRuntimeProgram, EachShapeIsRecordedAsAStream) {
  OnnxModel model("13 | x:float[2,3] | n=Neg(x) y=Abs(n)");
  model.open_dimension(0, 1, "length");
  add_model(model);
  ASSERT_EQ(
      run("nnemu exec phone.yaml --json report.json --record app -- onnxruntime_host net.onnx 5 5 90000"), 0)
      << err;
  const nlohmann::json real = report()["streams"][0]["latency_ns"];
  ASSERT_EQ(run("nnemu run app/scenario.yaml --json report.json"), 0) << err;
  const nlohmann::json streams = report()["streams"];
  ASSERT_EQ(streams.size(), 2);
  EXPECT_EQ(streams[0]["ok"], 2);
  EXPECT_EQ(streams[0]["latency_ns"]["min"], real["min"]);
  EXPECT_GT(streams[1]["latency_ns"]["min"], real["min"]);
}

TEST_F(OnnxRuntimeProgram, NoBoundPassesIfTheCpusShapesCannotBeSeen) {
  OnnxModel model("13 | x:float[1,1,4,4] | p=MaxPool<kernel_shape=[2,2],strides=[2,2]>(x) y=Abs(p)");
  model.open_dimension(0, 2, "height");
  add_model(model);
  EXPECT_EQ(run("nnemu exec phone.yaml --json report.json --set models.net=net.onnx --set "
                "'models.net.input_shapes={x: "
                "[1, 1, 4, 4]}' --set 'workload=[{expect: {max: < 1s}}]' -- onnxruntime_host net.onnx 8"),
            1)
      << err;
  EXPECT_EQ(report()["streams"][0]["ok"], 1);
  EXPECT_EQ(report()["streams"][0]["unknown_cost"], "MaxPool");
  EXPECT_EQ(run("nnemu exec phone.yaml --record app -- onnxruntime_host net.onnx 8"), 2) << err;
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "app"));
}

TEST_F(OnnxRuntimeProgram, ExploreFindsThatItDoesNotHandleAFailedInference) {
  add_model(OnnxModel("13 | x:float[4] | y=Relu(x)"));
  EXPECT_EQ(run("nnemu explore --runs 30 --effects fail -- onnxruntime_host net.onnx 1 1"), 1) << out << err;
  EXPECT_THAT(out, testing::HasSubstr("call: execute"));
}

}  // namespace
}  // namespace nnemu::test
