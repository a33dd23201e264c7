#include <gmock/gmock.h>

#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using enum OperationCode;
using ::testing::IsEmpty;

const std::string kTwoDevices = R"(
devices:
  - {name: npu, supports: {operations: [ADD]}, latency: {operations: {ADD: 3ms}}}
  - {name: gpu, supports: {operations: [NEG]}, latency: {operations: {NEG: 2ms}}}
)";

TEST(Fences, AChainAcrossDevicesIsLaunchedAtOnceAndWaitsForItsDependency) {
  Rig rig(kTwoDevices);
  const Job job(rig.compile(chain({kAdd, kNeg})), {f32({2}, {1, 2})});
  const auto dependency = std::make_shared<Fence>();
  const auto event =
      *rig.finish(job.execution->start_compute_after({std::make_shared<Event>(dependency)}, 0ns));
  EXPECT_EQ(rig.world.loop().now(), Time(0ms));

  rig.world.loop().run_for(10ms);
  EXPECT_TRUE(event->sync_fence()->pending());
  dependency->signal();
  rig.world.loop().run();
  EXPECT_EQ(rig.world.loop().now(), Time(15ms));
  EXPECT_TRUE(job.execution->in_flight());
  EXPECT_TRUE(rig.finish(event->wait()).ok());
  EXPECT_FALSE(job.execution->in_flight());
  EXPECT_TRUE(matches(job.output(), f32({2}, {-2, -4})));
}

TEST(Fences, AnErrorAfterLaunchTravelsDownTheChainWithoutFallback) {
  Rig rig(kTwoDevices + "faults: [{device: npu, call: fence, fail: RESOURCE_EXHAUSTED_TRANSIENT}]");
  const Job job(rig.compile(chain({kAdd, kNeg})), {f32({2}, {1, 2})});
  const auto event = *rig.finish(job.execution->start_compute_after({}, 0ns));
  EXPECT_EQ(rig.finish(event->wait()).code(), ResultCode::kOpFailed);
  EXPECT_THAT(rig.log.fallbacks, IsEmpty());
}

TEST(Fences, AChainDoesNotEndWhileAnEarlierStepStillRuns) {
  Rig rig(kTwoDevices + "faults: [{device: gpu, call: execute, nth: 2, crash: {}}]");
  const Job job(rig.compile(chain({kAdd, kNeg})), {f32({2}, {1, 2})});
  const Job fatal(rig.compile(chain({kNeg}), {"gpu"}), {f32({2}, {1, 2})});
  const auto event = *rig.finish(job.execution->start_compute_after({}, 0ns));
  EXPECT_EQ(rig.finish(fatal.execution->compute()).code(), ResultCode::kDeadObject);
  EXPECT_FALSE(rig.finish(event->wait()).ok());
  EXPECT_EQ(rig.world.loop().now(), Time(3ms));
}

TEST(Fences, FencedDurationsLeaveOutTheWaitForDependencies) {
  Rig rig(kTwoDevices);
  const Job job(rig.compile(chain({kAdd}), {"npu"}), {f32({2}, {1, 2})});
  ASSERT_TRUE(job.execution->set_measure_timing(true).ok());
  const auto dependency = std::make_shared<Fence>();
  const auto event =
      *rig.finish(job.execution->start_compute_after({std::make_shared<Event>(dependency)}, 0ns));
  rig.world.loop().run_for(10ms);
  dependency->signal();
  ASSERT_TRUE(rig.finish(event->wait()).ok());
  EXPECT_EQ(*job.execution->duration(DurationCode::kInDriver), 13ms);
  EXPECT_EQ(*job.execution->duration(DurationCode::kFencedInDriver), 3ms);
}

}  // namespace
}  // namespace nnemu::test
