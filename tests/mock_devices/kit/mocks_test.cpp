#include <poll.h>

#include <thread>

#include "tests/mock_devices/kit/failures.h"
#include "tests/support/kit_job.h"

namespace nnemu::mock {
namespace {

using testing::AllOf;
using testing::DoAll;
using testing::HasSubstr;
using testing::Not;

class Mocks : public NnapiTest {
 protected:
  Mocks() : NnapiTest("devices: [{name: npu, latency: {operations: {RELU: 2ms}}}]") {}

  MockDevice& npu = device("npu");
  Owned<ANeuralNetworksCompilation> compilation = compile(rectifier());
  Job job{compilation};
  Latch latch;
};

TEST_F(Mocks, WorkAsTheVirtualDeviceInEveryMode) {
  ANeuralNetworksExecution_setReusable(job.execution.get(), true);
  EXPECT_CALL(npu.model, execute).Times(2);
  EXPECT_CALL(npu.model, execute_fenced);
  EXPECT_CALL(npu.burst, execute);
  EXPECT_EQ(job.compute() + job.compute_in_burst(), kOk);
  job.start();
  job.wait();
  job.launch();
  job.wait();
  EXPECT_THAT(executions(),
              AllOf(testing::SizeIs(4), testing::Each(AllOf(ran_on("npu"), took(2ms), matches_reference()))));
  EXPECT_EQ(job.output(), kRectified);
}

TEST_F(Mocks, DelaysAddUpAndCombineWithACrash) {
  EXPECT_CALL(npu.model, execute)
      .WillOnce(DoAll(delay(1ms), delay(4ms)))
      .WillOnce(DoAll(delay(9ms), crash()));
  job.compute();
  EXPECT_THAT(last_execution(), took(7ms));
  Job(compilation).compute();
  EXPECT_THAT(last_execution(),
              AllOf(fell_back(), took_at_least(9ms), took_at_most(10ms), matches_reference()));
}

TEST_F(Mocks, CorruptValuesAreNoticed) {
  EXPECT_CALL(npu.model, execute).WillOnce(work()).WillOnce(corrupt(Corrupt::kStale));
  Job(compilation).compute();
  job.input = {5, 6, 7, 8};
  EXPECT_EQ(job.compute(), kOk);
  EXPECT_EQ(job.output(), kRectified);
  EXPECT_THAT(last_execution(), AllOf(succeeded(), Not(matches_reference()), matches_reference(1)));
}

TEST_F(Mocks, AnActionThatCannotApplyToTheCallFailsTheTest) {
  EXPECT_CALL(npu.model, execute).WillOnce(null_result());
  EXPECT_THAT(failures_of([&] { job.compute(); }),
              HasSubstr("'malformed: null_result' cannot happen to this execute call"));
  EXPECT_CALL(npu.model, create_burst).WillOnce(hang());
  EXPECT_THAT(failures_of([&] { Job(compilation).compute_in_burst(); }),
              HasSubstr("'hang: forever' cannot happen"));
}

TEST_F(Mocks, ActionsThatCannotBothHappenFailTheTest) {
  EXPECT_CALL(npu.model, execute)
      .WillOnce(DoAll(corrupt(), hang()))
      .WillOnce(DoAll(delay(1ms), fail_at_launch()));
  EXPECT_THAT(failures_of([&] { job.compute(); }),
              HasSubstr("'hang: forever' cannot happen to a call that already"));
  EXPECT_THAT(failures_of([&] { Job(compilation).compute(); }), HasSubstr("refused at launch"));
}

TEST_F(Mocks, AMisspeltDeviceDoesNotPassANegatedMatcher) {
  job.compute();
  EXPECT_THROW(testing::Value(last_execution(), Not(ran_on("NPU"))), std::invalid_argument);
  EXPECT_THROW(testing::Value(last_compilation(), Not(has_steps({"npu", "cpu"}))), std::invalid_argument);
}

TEST_F(Mocks, HeldAnswersAreReleasedInOrder) {
  EXPECT_CALL(npu.model, execute).WillRepeatedly(hold(latch));
  Job second(compilation);
  job.start();
  second.start();
  advance(1s);
  EXPECT_EQ(latch.held(), 2);
  EXPECT_TRUE(latch.release_one());
  advance(1s);
  EXPECT_THAT(executions(), testing::ElementsAre(took(1s), is_unfinished()));
  latch.release();
  EXPECT_EQ(second.wait(), kOk);
  EXPECT_THAT(last_execution(), took(2s));
  EXPECT_EQ(Job(compilation).compute(), kOk);
}

TEST_F(Mocks, AHeldFenceKeepsItsDescriptorUnsignalled) {
  EXPECT_CALL(npu.model, fence).WillOnce(hold(latch));
  job.launch();
  pollfd fence{.events = POLLIN};
  ASSERT_EQ(ANeuralNetworksEvent_getSyncFenceFd(job.event.get(), &fence.fd), kOk);
  const FileDescriptor closer(fence.fd);
  EXPECT_EQ(poll(&fence, 1, 0), 0);
  latch.release();
  EXPECT_EQ(poll(&fence, 1, 0), 1);
  EXPECT_EQ(fence.revents, POLLIN);
}

TEST_F(Mocks, AnotherThreadBlocksUntilItsAnswerIsReleased) {
  EXPECT_CALL(npu.model, execute).WillRepeatedly(hold(latch));
  std::jthread worker([&] { EXPECT_EQ(job.compute() + Job(compilation).compute(), kOk); });
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(run_until_held(latch));
    advance(10ms);
    EXPECT_THAT(last_execution(), is_unfinished());
    latch.release_one();
  }
  worker.join();
  EXPECT_THAT(executions(), testing::Each(took(12ms)));
}

TEST_F(Mocks, AnotherThreadsExecutionEndsAtItsReleaseWhoeverRunsTheClock) {
  EXPECT_CALL(npu.model, execute).WillRepeatedly(hold(latch));
  for (int round = 0; round < 50; ++round) {
    std::jthread worker([&] { EXPECT_EQ(Job(compilation).compute(), kOk); });
    EXPECT_TRUE(run_until_held(latch));
    advance(1s);
    latch.release_one();
    advance(1s);
  }
  EXPECT_THAT(executions(), testing::Each(took(1002ms)));
}

TEST(RealClock, AdvancePassesTimeBesideTheLibrarysOwnThread) {
  Phone phone("{clock: real, devices: [{name: npu, latency: {dispatch: 1ms}}]}");
  const auto compilation = compile(rectifier());
  Job job(compilation);
  job.start();
  for (int round = 0; round < 5; ++round) phone.advance(2ms);
  EXPECT_THAT(phone.last_execution(), succeeded());
}

TEST_F(Mocks, TheTestsOwnThreadDoesNotWaitForItself) {
  EXPECT_CALL(npu.model, execute).WillOnce(hold(latch));
  expect_hang();
  testing::internal::CaptureStderr();
  EXPECT_EQ(job.compute(), ANEURALNETWORKS_OP_FAILED);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("a latch holds an answer"));
}

TEST(Latch, MayOutliveThePhone) {
  Latch latch;
  {
    Phone phone;
    EXPECT_CALL(phone.device("npu"), prepare).WillOnce(hold(latch));
    phone.expect_hang();
    compile(rectifier());
  }
  EXPECT_TRUE(latch.release_one());
}

using Models = NnapiTest;

TEST_F(Models, ReachNnapiUnchanged) {
  use_scenario(
      "{devices: [{name: npu}], models: {net: {builtin: mobilenet_v1, width: 0.25, size: 32, type: "
      "quant8_asymm}}}");
  const SharedModel net = model("net");
  EXPECT_CALL(device("npu"), prepare).WillOnce([&](const PrepareRequest& request, auto&) {
    EXPECT_EQ(request.model->operations.size(), net->operations.size());
    EXPECT_EQ(request.model->operands.size(), net->operands.size());
  });
  EXPECT_NE(compile(net), nullptr);
}

TEST_F(Models, KeepTheirConstantsAndReferencedModels) {
  const SharedModel model = make_model([](Graph& graph) {
    const auto yes = graph.constant({OperandCode::kTensorBool8, {1}}, std::vector<std::uint8_t>{1});
    const auto shifted = graph.add(Op::kAdd, {graph.input(float32({4})), std::vector<double>{1, 1, 1, 1}, 0});
    return graph.add(Op::kIf, {yes, rectifier(), chain(float32({4}), {Op::kNeg}), shifted}, {float32({4})});
  });
  const auto compilation = compile(model, {kCpu});
  Job job(compilation);
  EXPECT_EQ(job.compute(), kOk);
  EXPECT_EQ(job.output(), (Four{2, 0, 4, 0}));
  EXPECT_THAT(last_compilation(), has_steps({kCpu, kInterpreter, kCpu, kCpu}));
}

TEST_F(Models, KeepTheirExtensionOperations) {
  use_scenario(R"(
values: never
devices: [{name: npu, extensions: [{name: com.example.fft, operations: {7: 3ms}}]}]
models:
  fft:
    inputs: {x: {type: float32, shape: [4]}}
    tensors: {y: {type: float32, shape: [4]}}
    operations: [{extension: com.example.fft, op: 7, inputs: [x], outputs: [y]}]
    outputs: [y]
)");
  EXPECT_EQ(Job(compile(model("fft"))).compute(), kOk);
  EXPECT_THAT(last_execution(), AllOf(ran_on("npu"), took(3ms)));
}

TEST_F(Models, MakeOneThatIsReferredToManyTimesOnce) {
  SharedModel model = rectifier();
  for (int depth = 0; depth < 40; ++depth) {
    model = make_model([&](Graph& graph) {
      const auto yes = graph.constant({OperandCode::kTensorBool8, {1}}, std::vector<std::uint8_t>{1});
      return graph.add(Op::kIf, {yes, model, model, graph.input(float32({4}))}, {float32({4})});
    });
  }
  Job job(compile(model));
  EXPECT_EQ(job.compute(), kOk);
  EXPECT_EQ(job.output(), kRectified);
}

TEST_F(Models, SayWhyTheyAreInvalid) {
  EXPECT_THAT([] { chain(int32({4}), {Op::kTanh}); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr("TANH")));
}

}  // namespace
}  // namespace nnemu::mock
