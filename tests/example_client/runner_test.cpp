#include "runner.h"

#include <mock_devices/mock_devices.h>

#include <array>

namespace {

using namespace nnemu::mock;
using testing::AllOf;

const SharedModel kModel = chain(float32({4}), {Op::kRelu, Op::kTanh});

void expect_right_answer(Runner& runner) {
  std::array<float, 4> output{};
  EXPECT_EQ(runner.run(std::array<float, 4>{1, -2, 3, -4}, output), ANEURALNETWORKS_NO_ERROR);
  EXPECT_THAT(output, is_near_reference(kModel, {{1, -2, 3, -4}}));
}

class RunnerTest : public NnapiTest {
 protected:
  RunnerTest() : NnapiTest("devices: [{name: npu, latency: {dispatch: 1ms}}]") {}

  MockDevice& npu = device("npu");
  Owned<ANeuralNetworksModel> handle = to_nnapi(kModel);
  Runner runner{handle.get()};
};

TEST_F(RunnerTest, RetriesATransientError) {
  EXPECT_CALL(npu.model, execute)
      .WillOnce(fail_on_return(DriverStatus::kResourceExhaustedTransient))
      .WillOnce(work());
  expect_right_answer(runner);
  EXPECT_THAT(last_execution(), AllOf(ran_on("npu"), took_at_most(2ms)));
}

TEST_F(RunnerTest, StopsRetryingInTheEnd) {
  EXPECT_CALL(npu.model, execute)
      .Times(Runner::kAttempts)
      .WillRepeatedly(fail_at_launch(DriverStatus::kResourceExhaustedTransient));
  expect_right_answer(runner);
  EXPECT_THAT(last_execution(), ran_on(kCpu));
}

TEST_F(RunnerTest, DoesNotRetryALastingError) {
  EXPECT_CALL(npu.model, execute).WillOnce(transport_failure());
  expect_right_answer(runner);
  EXPECT_THAT(last_execution(), ran_on(kCpu));
}

TEST_F(RunnerTest, ReturnsToTheAcceleratorOnceItIsBack) {
  EXPECT_CALL(npu.model, execute).WillOnce(crash(500ms)).WillOnce(work());
  expect_right_answer(runner);
  EXPECT_THAT(last_execution(), ran_on(kCpu));
  advance(500ms);
  expect_right_answer(runner);
  EXPECT_THAT(last_execution(), ran_on("npu"));
}

TEST_F(NnapiTest, RunnerSurvivesEverySingleFault) {
  for_each_single_fault([] {
    const auto handle = to_nnapi(kModel);
    Runner runner(handle.get());
    expect_right_answer(runner);
    expect_right_answer(runner);
  });
}

}  // namespace
