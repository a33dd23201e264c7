#include <gmock/gmock.h>

#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using enum OperationCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string npu_that_fails(const std::string& fault) {
  return "devices: [{name: npu, supports: {operations: [ADD]}}]\nfaults: [{device: npu, " + fault + "}]";
}

TEST(Fallback, AFailedStepAloneMovesToTheCpuAndNothingIsRemembered) {
  Rig rig(npu_that_fails("call: execute, nth: 1, fail: GENERAL_FAILURE"));
  const auto compilation = rig.compile(chain({kAdd, kNeg}));
  rig.take_calls();
  const Job first(compilation, {f32({2}, {1, 2})});
  EXPECT_TRUE(rig.finish(first.execution->compute()).ok());
  EXPECT_TRUE(matches(first.output(), f32({2}, {-2, -4})));
  EXPECT_THAT(rig.take_calls(), ElementsAre("npu execute GENERAL_FAILURE", "nnapi-reference prepare NONE",
                                            "nnapi-reference execute NONE", "nnapi-reference execute NONE"));

  const Job second(compilation, {f32({2}, {1, 2})});
  EXPECT_TRUE(rig.finish(second.execution->compute()).ok());
  EXPECT_THAT(rig.take_calls(), ElementsAre("npu execute NONE", "nnapi-reference execute NONE"));
  EXPECT_THAT(rig.log.fallbacks, ElementsAre("partial"));
}

TEST(Fallback, AFencedLaunchFallsBackInFull) {
  Rig rig(npu_that_fails("call: execute, fail: GENERAL_FAILURE"));
  const Job job(rig.compile(chain({kNeg, kAdd, kAdd})), {f32({2}, {1, 2})});
  const auto event = rig.finish(job.execution->start_compute_after({}, 0ns));
  ASSERT_TRUE(event.ok());
  EXPECT_EQ((*event)->sync_fence(), nullptr);
  EXPECT_TRUE(rig.finish((*event)->wait()).ok());
  EXPECT_TRUE(matches(job.output(), f32({2}, {1, 2})));
  EXPECT_THAT(rig.log.fallbacks, ElementsAre("full"));
}

TEST(Fallback, IsOffForAnExplicitListAndAnEventReportsDeadObjectAsOpFailed) {
  Rig rig(npu_that_fails("call: execute, fail: DEAD_OBJECT"));
  const Job job(rig.compile(chain({kAdd}), {"npu"}), {f32({2}, {1, 2})});
  ASSERT_TRUE(job.execution->set_reusable(true).ok());
  EXPECT_EQ(rig.finish(job.execution->compute()).code(), ResultCode::kDeadObject);
  EXPECT_EQ(rig.finish((*job.execution->start_compute())->wait()).code(), ResultCode::kOpFailed);
  EXPECT_THAT(rig.log.fallbacks, IsEmpty());
}

TEST(Fallback, AFailedPreparationSendsTheWholeModelToTheCpuUnlessItIsInvalidArgument) {
  Rig failing(npu_that_fails("call: prepare, fail: GENERAL_FAILURE"));
  EXPECT_THAT(outline(failing.compile(chain({kAdd, kNeg}))->plan()), ElementsAre("nnapi-reference 0 1"));
  Rig rejecting(npu_that_fails("call: prepare, fail: INVALID_ARGUMENT"));
  EXPECT_EQ(rejecting.finish(rejecting.unfinished(chain({kAdd}))->finish()).code(), ResultCode::kBadData);
}

TEST(Fallback, BadShapesFallBackOnlyInAPlanOfSeveralSteps) {
  Rig rig(npu_that_fails("call: execute, malformed: bad_shapes"));
  const Job one_step(rig.compile(chain({kAdd})), {f32({2}, {1, 2})});
  EXPECT_EQ(rig.finish(one_step.execution->compute()).code(), ResultCode::kOpFailed);
  const Job two_steps(rig.compile(chain({kAdd, kNeg})), {f32({2}, {1, 2})});
  EXPECT_TRUE(rig.finish(two_steps.execution->compute()).ok());
}

TEST(Fallback, AfterARestartOnlyANewCompilationUsesTheDriver) {
  Rig rig(npu_that_fails("call: execute, nth: 1, crash: {restart: 1ms}"));
  const auto before = rig.compile(chain({kAdd}));
  const auto falls_back = [&](const std::shared_ptr<Compilation>& compilation) {
    const Job job(compilation, {f32({2}, {1, 2})});
    EXPECT_TRUE(rig.finish(job.execution->compute()).ok());
    return job.execution->fell_back();
  };
  EXPECT_TRUE(falls_back(before));
  EXPECT_TRUE(rig.finish(rig.world.runtime().find_device("npu")->wait()).ok());
  EXPECT_GE(rig.world.loop().now(), Time(1ms));
  EXPECT_TRUE(falls_back(before));
  EXPECT_FALSE(falls_back(rig.compile(chain({kAdd}))));
}

}  // namespace
}  // namespace nnemu::test
