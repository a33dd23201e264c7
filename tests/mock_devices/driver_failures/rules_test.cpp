// These tests cover the rules that apply only to particular calls and answers.

#include "tests/mock_devices/driver_failures/sites.h"

namespace nnemu::mock {
namespace {

using testing::DoAll;
using testing::Not;

class Rule : public SiteTest {
 protected:
  void make_job(const std::vector<std::string>& devices = {"npu"}) {
    compilation = compile(rectifier(), devices);
    job.emplace(compilation);
  }
  int measure() { return ANeuralNetworksExecution_setMeasureTiming(job->execution.get(), true); }
  int duration() {
    std::uint64_t nanoseconds = 0;
    return ANeuralNetworksExecution_getDuration(job->execution.get(), ANEURALNETWORKS_DURATION_IN_DRIVER,
                                                &nanoseconds);
  }
  int output_rank() {
    std::uint32_t rank = 0;
    return ANeuralNetworksExecution_getOutputOperandRank(job->execution.get(), 0, &rank);
  }
};

TEST_F(Rule, ABufferThatComesWithAnErrorIsIgnored) {
  make_job();
  EXPECT_CALL(npu(), allocate).WillOnce(tamper<std::shared_ptr<DeviceBuffer>>([](auto& answer) {
    answer.status = DriverStatus::kDeviceUnavailable;
  }));
  EXPECT_EQ(job->allocate(allocated), ANEURALNETWORKS_UNAVAILABLE_DEVICE);
  EXPECT_EQ(allocated, nullptr);
}

TEST_F(Rule, SharedMemoryCannotStandInForABufferOfUnknownSize) {
  compilation = compile(chain(float32({0}), {Op::kRelu}));
  job.emplace(compilation);
  arm(Site::kAllocate, fail_on_return(DriverStatus::kResourceExhaustedPersistent));
  EXPECT_EQ(job->allocate(allocated), ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT);
}

TEST_F(Rule, AnotherNamedDeviceCoversForAFailedSupportQuery) {
  arm(Site::kSupportQuery, fail_on_return());
  EXPECT_NE(compile(rectifier(), {"npu", kCpu}), nullptr);
  EXPECT_THAT(last_compilation(), ran_on(kCpu));
}

TEST_F(Rule, AModelWithAnOemOperationDoesNotFallBackWhenPrepareFails) {
  EXPECT_CALL(npu(), supported_operations).WillOnce(tamper<std::vector<bool>>([](auto& answer) {
    answer.value = {true};
  }));
  arm(Site::kPrepare, fail_on_return(DriverStatus::kDeviceUnavailable));
  compile(make_model([](Graph& graph) {
    return graph.add(Op::kOemOperation, {graph.input(float32({4}))}, {float32({4})});
  }));
  EXPECT_THAT(last_compilation(), failed_with(ANEURALNETWORKS_UNAVAILABLE_DEVICE));
}

TEST_F(Rule, InsufficientSizeKeepsItsShapesAndDoesNotFallBack) {
  for (const auto fail : {fail_at_launch, fail_on_return}) {
    make_job({});
    arm_once(Site::kExecute, fail(DriverStatus::kOutputInsufficientSize, Where::current()));
    EXPECT_EQ(job->compute(), ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
    EXPECT_EQ(output_rank(), ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
    EXPECT_THAT(last_execution(), Not(fell_back()));
  }
}

TEST_F(Rule, InsufficientSizeAtLaunchAwaitsTheShapes) {
  use_level(3);
  make_job();
  EXPECT_CALL(npu().model, execute)
      .WillOnce(DoAll(fail_at_launch(DriverStatus::kOutputInsufficientSize), delay(3ms)));
  EXPECT_EQ(job->compute(), ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
  EXPECT_THAT(last_execution(), took(3ms));
}

TEST_F(Rule, OtherErrorsDropTheShapesAndTheTiming) {
  make_job();
  EXPECT_EQ(measure(), kOk);
  EXPECT_CALL(npu().model, execute).WillOnce(tamper<ExecutionResult>([](auto& answer) {
    answer = {DriverStatus::kGeneralFailure, {{{{4}}}, {1ms, 2ms}}};
  }));
  EXPECT_EQ(job->compute(), ANEURALNETWORKS_OP_FAILED);
  EXPECT_EQ(output_rank(), ANEURALNETWORKS_BAD_STATE);
  EXPECT_EQ(duration(), ANEURALNETWORKS_BAD_STATE);
}

TEST_F(Rule, AFencedLaunchWithoutAFenceHasFinished) {
  make_job();
  EXPECT_CALL(npu().model, execute_fenced).WillOnce(DoAll(delay(1ms), tamper<FencedLaunch>([](auto& answer) {
                                                            answer.value.fence = nullptr;
                                                          })));
  EXPECT_EQ(job->launch(), kOk);
  EXPECT_THAT(last_execution(), succeeded());
  EXPECT_EQ(job->wait(), kOk);
}

TEST_F(Rule, WithAPointerOutputAFenceErrorFailsTheLaunch) {
  make_job();
  Four output{};
  make_into(job->execution, ANeuralNetworksExecution_create, compilation.get());
  ANeuralNetworksExecution_setInput(job->execution.get(), 0, nullptr, &kInput, sizeof kInput);
  ANeuralNetworksExecution_setOutput(job->execution.get(), 0, nullptr, &output, sizeof output);
  arm(Site::kFence, fail_on_return(DriverStatus::kDeviceUnavailable));
  EXPECT_EQ(job->launch(), ANEURALNETWORKS_OP_FAILED);
}

TEST_F(Rule, AFenceErrorThatTheQueryDeniesIsOpFailed) {
  make_job();
  arm(Site::kFence, fail_on_return(DriverStatus::kDeviceUnavailable));
  EXPECT_CALL(npu().model, query_fence).WillRepeatedly(tamper<FencedTiming>([](auto& answer) {
    answer = {};
  }));
  EXPECT_EQ(job->launch(), kOk);
  EXPECT_EQ(job->wait(), ANEURALNETWORKS_OP_FAILED);
}

TEST_F(Rule, AFailedQueryAfterACleanFenceShowsOnlyInTheDuration) {
  for (const Fault& fault : {fail_on_return(), transport_failure(), dead_object()}) {
    SCOPED_TRACE(fault.name());
    make_job();
    measure();
    EXPECT_CALL(npu().model, query_fence).WillOnce(fault).WillOnce(work()).RetiresOnSaturation();
    EXPECT_EQ(job->launch(), kOk);
    EXPECT_EQ(job->wait(), kOk);
    EXPECT_EQ(duration(), ANEURALNETWORKS_BAD_STATE);
    EXPECT_EQ(duration(), kOk);
  }
}

TEST_F(Rule, AFailedQueryAfterAFenceErrorIsReportedInItsPlace) {
  const std::pair<Fault, DriverStatus> cases[] = {
      {fail_on_return(DriverStatus::kDeviceUnavailable), DriverStatus::kDeviceUnavailable},
      {transport_failure(), DriverStatus::kGeneralFailure},
      {dead_object(), DriverStatus::kDeadObject}};
  arm(Site::kFence, fail_on_return(DriverStatus::kMissedDeadlineTransient));
  for (const auto& [fault, status] : cases) {
    make_job();
    EXPECT_CALL(npu().model, query_fence).WillRepeatedly(fault);
    EXPECT_EQ(job->launch(), kOk);
    EXPECT_NE(job->wait(), kOk);
    EXPECT_THAT(calls().back(), is_call("npu", Call::kFence, status));
  }
}

TEST_F(Rule, ImpossibleTimingFailsAFencedQuery) {
  make_job();
  measure();
  arm(Site::kFence, malformed(Malformed::kBadTiming));
  EXPECT_EQ(job->launch(), kOk);
  EXPECT_EQ(job->wait(), kOk);
  EXPECT_EQ(duration(), ANEURALNETWORKS_BAD_STATE);
}

TEST_F(Rule, AnOldBurstThatCannotSendRedoesASingleUseExecution) {
  use_level(4);
  make_job();
  ANeuralNetworksExecution_setTimeout(job->execution.get(), 1'000'000'000);
  arm(Site::kBurst, transport_failure());
  EXPECT_CALL(npu().model,
              execute(testing::Truly([](auto& request) { return request.deadline.has_value(); }), testing::_))
      .WillOnce(fail_on_return(DriverStatus::kDeviceUnavailable));
  EXPECT_EQ(job->compute_in_burst(), ANEURALNETWORKS_UNAVAILABLE_DEVICE);
}

TEST_F(Rule, AnOldBurstThatCannotSendFailsAReusableExecution) {
  use_level(4);
  make_job();
  ANeuralNetworksExecution_setReusable(job->execution.get(), true);
  arm_once(Site::kBurst, transport_failure());
  EXPECT_CALL(npu().model, execute).Times(0);
  EXPECT_EQ(job->compute_in_burst(), ANEURALNETWORKS_OP_FAILED);
  EXPECT_EQ(job->compute_in_burst(), kOk);
  kill("npu");
  EXPECT_EQ(job->compute_in_burst(), ANEURALNETWORKS_OP_FAILED);
}

TEST_F(Rule, BelowLevel8AReusableExecutionMakesNoCallOfItsOwn) {
  use_level(7);
  make_job();
  ANeuralNetworksExecution_setReusable(job->execution.get(), true);
  EXPECT_CALL(npu().model, create_reusable).Times(0);
  arm_once(Site::kExecute, dead_object());
  EXPECT_EQ(job->compute(), ANEURALNETWORKS_DEAD_OBJECT);
  EXPECT_EQ(job->compute(), kOk);
}

TEST_F(Rule, ALaunchErrorComesAtOnceAndALaterAnswerIsIgnored) {
  make_job();
  EXPECT_CALL(npu().model, execute)
      .WillOnce(DoAll(fail_at_launch(DriverStatus::kDeviceUnavailable), delay(1ms), fail_on_return()));
  EXPECT_EQ(job->compute(), ANEURALNETWORKS_UNAVAILABLE_DEVICE);
  run_until_idle();
  EXPECT_EQ(now(), 1ms);
  EXPECT_THAT(last_execution(), took(0ms));
  EXPECT_EQ(reported(Call::kExecute), std::vector{DriverStatus::kDeviceUnavailable});
}

TEST_F(Rule, OfTwoAnswersTheFirstWins) {
  make_job();
  arm(Site::kExecute, malformed(Malformed::kDoubleReply));
  EXPECT_EQ(job->compute(), kOk);
  EXPECT_EQ(reported(Call::kExecute), std::vector{DriverStatus::kNone});
}

TEST_F(Rule, ACrashWinsOverALaterAnswer) {
  make_job();
  Latch latch;
  arm(Site::kExecute, hold(latch));
  EXPECT_EQ(job->start(), kOk);
  ASSERT_TRUE(run_until_held(latch));
  kill("npu");
  latch.release();
  run_until_idle();
  EXPECT_EQ(job->wait(), ANEURALNETWORKS_OP_FAILED);
  EXPECT_EQ(reported(Call::kExecute), std::vector{DriverStatus::kDeadObject});
}

TEST_F(Rule, ADriverThatNeverAnswersBlocksWhateverTheTimeout) {
  make_job();
  ANeuralNetworksExecution_setTimeout(job->execution.get(), 1'000'000);
  arm(Site::kExecute, hang());
  expect_hang();
  EXPECT_EQ(job->start(), kOk);
  advance(24h);
  EXPECT_THAT(last_execution(), is_unfinished());
}

TEST_F(Rule, ObjectsStayDeadAfterTheDriverIsBack) {
  make_job();
  EXPECT_EQ(job->allocate(allocated), kOk);
  kill("npu", 1s);
  EXPECT_EQ(ANeuralNetworksDevice_wait(find_device("npu")), kOk);
  EXPECT_EQ(now(), 1s);
  EXPECT_EQ(job->compute(), ANEURALNETWORKS_DEAD_OBJECT);
  EXPECT_EQ(ANeuralNetworksMemory_copy(job->memory.get(), allocated.get()), ANEURALNETWORKS_DEAD_OBJECT);
}

}  // namespace
}  // namespace nnemu::mock
