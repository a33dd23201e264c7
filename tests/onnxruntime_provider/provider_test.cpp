// These tests run libnnemu_onnxruntime.so under the fixture, with the real ONNX Runtime.

#include <onnx/onnx_pb.h>

#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "mock_devices/mock_devices.h"
#include "tests/emulator/onnx/onnx_model.h"
#include "tests/onnxruntime_host/runner.h"
#include "tests/support/files.h"

namespace nnemu::mock {
namespace {

using test::OnnxModel;
using test::OnnxRuntimeRunner;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Not;
using testing::SizeIs;

constexpr const char* kChain = "13 | x:float[2,3] | a=Relu(x) b=Neg(a) y=Abs(b)";

class OnnxRuntimeProvider : public NnapiTest {
 protected:
  OnnxRuntimeProvider()
      : NnapiTest(R"(
cpu: {latency: {dispatch: 0ms, operations: {Neg: 5ms}}}
devices:
  - {name: npu, access: direct, supports: {except: [Neg, HardSwish]}, latency: {dispatch: 2ms}}
  - {name: gpu, access: direct}
  - {name: small, access: direct, supports: {except: [{dimension: "> 100"}]}}
)") {}

  void open(const OnnxModel& model, const std::vector<test::ProviderOptions>& providers = {{}}) {
    const std::string file = model.write().string();
    runner.emplace(file, (test::build_folder() / "lib/libnnemu_onnxruntime.so").string(), providers);
    reference.emplace(file, "", std::vector<test::ProviderOptions>());
  }

  void expect_the_cpus_outputs(std::int64_t open_size = 1, float tolerance = 1e-5F) {
    const auto outputs = runner->run(open_size);
    const auto expected = reference->run(open_size);
    ASSERT_THAT(outputs, SizeIs(expected.size()));
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      EXPECT_EQ(outputs[at].shape, expected[at].shape);
      EXPECT_THAT(outputs[at].values, testing::Pointwise(testing::FloatNear(tolerance), expected[at].values));
    }
  }

  std::optional<OnnxRuntimeRunner> runner;
  std::optional<OnnxRuntimeRunner> reference;
};

TEST_F(OnnxRuntimeProvider, AnExecutionIsTheWholeInference) {
  open(OnnxModel(kChain));
  expect_the_cpus_outputs();
  EXPECT_THAT(executions(), ElementsAre(AllOf(has_steps({"npu", kCpu, "npu"}), took_at_least(9ms),
                                              took_at_most(10ms), matches_reference())));
}

TEST_F(OnnxRuntimeProvider, TimesAModelThatStaysOnTheCpu) {
  open(OnnxModel("13 | x:float[4] | y=Neg(x)"));
  expect_the_cpus_outputs();
  EXPECT_THAT(executions(), ElementsAre(AllOf(has_steps({kCpu}), took_at_least(5ms))));
}

TEST_F(OnnxRuntimeProvider, ASecondProviderTakesWhatTheFirstLeft) {
  open(OnnxModel(kChain), {{{"device", "npu"}}, {{"device", "gpu"}}});
  expect_the_cpus_outputs();
  EXPECT_THAT(executions(), ElementsAre(has_steps({"npu", "gpu", "npu"})));
}

TEST_F(OnnxRuntimeProvider, ReadsItsOptions) {
  open(OnnxModel(kChain), {{{"max_partitions", "1"}}});
  EXPECT_THAT(last_compilation(), has_steps({"npu", kCpu}));
  EXPECT_THROW(open(OnnxModel(kChain), {{{"device", "tpu"}}}), Ort::Exception);
}

TEST_F(OnnxRuntimeProvider, ComputesEveryKindOfNodeOnTheDevice) {
  const char* const models[] = {
      R"(13 | x:float[1,2,5,5] W:float[3,2,3,3] B:float[3] | c=Conv<auto_pad="SAME_UPPER",strides=[2,2]>(x,W,B) )"
      "y=LeakyRelu<alpha=0.3>(c)",
      R"(14 | x:float[3,1,2] W:float[1,4,2] R:float[1,4,4] | y=RNN<hidden_size=4,activations=["Relu"]>(x,W,R))",
      "13 | x:float[2,3] M:float[]=0.5 | y=Clip(x,,M)",
      "13 | x:float[2,3] Z:float[]=0 | s=ReduceSum<keepdims=0>(x) c=Less(s,Z) "
      "y=If(c)<then_branch=a()=>(float[2,3] p){p=Relu(x)},else_branch=b()=>(float[2,3] q){q=Abs(x)}>",
      "13 | x:float[9] | i=NonZero(x) y=Cast<to=1>(i)",
      "14 | x:float[8] | y=HardSwish(x)",
      "13 | x:float[0,3] z:float[2,3] | y0=Relu(x) y1=Concat<axis=0>(x,z)"};
  for (const char* model : models) {
    SCOPED_TRACE(model);
    open(OnnxModel(model));
    expect_the_cpus_outputs();
    EXPECT_THAT(last_execution(), has_steps({"npu"}));
  }
}

// Older versions of ONNX Runtime do not pass such an input to a provider, so the If may stay on the CPU.
TEST_F(OnnxRuntimeProvider, RunsAnIfWhoseBranchesAloneReadAnInput) {
  open(OnnxModel(
      "13 | x:float[2,3] v:float[2] Z:float[]=0 | s=ReduceSum<keepdims=0>(v) c=Less(s,Z) "
      "y=If(c)<then_branch=a()=>(float[2,3] p){p=Relu(x)},else_branch=b()=>(float[2,3] q){q=Abs(x)}>"));
  expect_the_cpus_outputs();
  EXPECT_THAT(last_execution(), testing::AnyOf(has_steps({"npu", kCpu}), has_steps({"npu"})));
}

TEST_F(OnnxRuntimeProvider, KeepsASequenceOnOneSideOfAPartitionsBoundary) {
  open(OnnxModel("13 | x:float[2,3] I:int64[]=1 | s=SplitToSequence(x) y=SequenceAt(s,I)"));
  expect_the_cpus_outputs();
  EXPECT_THAT(last_execution(), has_steps({"npu"}));
  open(OnnxModel("13 | x:float[2,3] | s=SplitToSequence(x) n=SequenceLength(s) y=Cast<to=1>(n)"));
  expect_the_cpus_outputs();
  EXPECT_THAT(last_execution(), has_steps({kCpu, "npu"}));
}

TEST_F(OnnxRuntimeProvider, DoesNotCompileAgainForTheShapesThatItAssumed) {
  EXPECT_CALL(device("npu"), prepare).Times(2);
  OnnxModel model(kChain);
  model.open_dimension(0, 0, "batch");
  open(model);
  expect_the_cpus_outputs(1);
}

TEST_F(OnnxRuntimeProvider, KeepsAQdqGroupTogether) {
  open(
      OnnxModel("13 | x:float[1,2,4,4] S:float[]=0.05 Z:uint8[]=128 W:int8[2,2,1,1]=9,-7,30,2 T:float[]=0.02 "
                "O:int8[]=0 | q=QuantizeLinear(x,S,Z) d=DequantizeLinear(q,S,Z) w=DequantizeLinear(W,T,O) "
                "c=Conv(d,w) p=QuantizeLinear(c,S,Z) e=DequantizeLinear(p,S,Z) y=Neg(e)"));
  expect_the_cpus_outputs(1, 0.051F);
  EXPECT_THAT(last_execution(), has_steps({"npu", kCpu}));
}

TEST_F(OnnxRuntimeProvider, CompilesForTheShapesOfEachRun) {
  OnnxModel model(
      "14 | x:float[2,3] | n=Neg(x) s=Shape(n) f=Neg(s) g=Neg(f) t=Transpose(n) y=Reshape<allowzero=1>(t,g)");
  model.open_dimension(0, 1, "length");
  open(model);
  for (const std::int64_t length : {3, 300, 3, 0}) expect_the_cpus_outputs(length);
  EXPECT_THAT(executions(), AllOf(SizeIs(4), Each(AllOf(succeeded(), Not(ran_on(kCpu))))));
}

TEST_F(OnnxRuntimeProvider, FollowsShapesThatDependOnValues) {
  OnnxModel model("13 | x:float[4] | i=NonZero(x) c=Cast<to=1>(i) n=Neg(c) y=Abs(n)");
  model.open_dimension(0, 0, "length");
  open(model);
  for (const std::int64_t length : {9, 20, 400'000}) expect_the_cpus_outputs(length);
}

TEST_F(OnnxRuntimeProvider, FailsARunWhoseShapesTheDeviceDoesNotSupport) {
  OnnxModel model("13 | x:float[4] | y=Relu(x)");
  model.open_dimension(0, 0, "length");
  open(model, {{{"device", "small"}}});
  EXPECT_THROW(runner->run(101), Ort::Exception);
  expect_the_cpus_outputs(100);
  EXPECT_THAT(executions(), ElementsAre(Not(succeeded()), ran_on("small")));
}

TEST_F(OnnxRuntimeProvider, AModelWithFunctionsIsOneStream) {
  OnnxModel model(
      R"(13 | x:float[4] | y=local.Both(x) | <domain:"local",opset_import:["":13]> Both(a)=>(c){b=Relu(a) c=Neg(b)})");
  ::onnx::OperatorSetIdProto& import = *model.proto().add_opset_import();
  import.set_domain("local");
  import.set_version(1);
  open(model);
  expect_the_cpus_outputs();
  EXPECT_THAT(executions(), ElementsAre(has_steps({"npu", kCpu})));
}

TEST_F(OnnxRuntimeProvider, ThreadsThatShareASessionTakeTurns) {
  open(OnnxModel(kChain));
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([this] {
        for (int iteration = 0; iteration < 20; ++iteration) runner->run();
      });
    }
  }
  EXPECT_THAT(executions(), AllOf(SizeIs(80), Each(AllOf(succeeded(), has_steps({"npu", kCpu, "npu"})))));
}

TEST_F(OnnxRuntimeProvider, AFailedConnectionOrCompilationFailsTheSession) {
  EXPECT_CALL(device("gpu"), connect).WillRepeatedly(fail_at_launch());
  EXPECT_THROW(open(OnnxModel(kChain), {{{"device", "gpu"}}}), Ort::Exception);
  EXPECT_CALL(device("npu"), prepare).WillOnce(work()).WillOnce(fail_on_return());
  EXPECT_THROW(open(OnnxModel(kChain)), Ort::Exception);
  EXPECT_THAT(last_compilation(), Not(succeeded()));
}

TEST_F(OnnxRuntimeProvider, AFailedQueryLeavesTheModelOnTheCpu) {
  EXPECT_CALL(device("npu"), supported_operations).WillOnce(fail_on_return());
  open(OnnxModel(kChain));
  expect_the_cpus_outputs();
  EXPECT_THAT(last_execution(), AllOf(has_steps({kCpu}), fell_back()));
}

TEST_F(OnnxRuntimeProvider, AFailureWrongValuesAndAHangEachAffectOneInference) {
  EXPECT_CALL(device("npu").model, execute)
      .WillOnce(fail_on_return())
      .WillOnce(corrupt(Corrupt::kZeros))
      .WillOnce(work())
      .WillOnce(hang());
  expect_hang();
  open(OnnxModel(kChain));
  EXPECT_THROW(runner->run(), Ort::Exception);
  EXPECT_THAT(runner->run()[0].values, Each(0));
  EXPECT_THROW(runner->run(), Ort::Exception);
  EXPECT_THAT(executions(), ElementsAre(failed_with(ANEURALNETWORKS_OP_FAILED),
                                        AllOf(succeeded(), Not(matches_reference())), is_unfinished()));
}

}  // namespace
}  // namespace nnemu::mock
