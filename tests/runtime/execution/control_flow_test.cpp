#include <gmock/gmock.h>

#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using enum OperationCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

const std::string kAddsOnly = "devices: [{name: npu, supports: {operations: [ADD]}}]";

TEST(Interpreter, IfRunsOneBranch) {
  Rig rig(kAddsOnly);
  const auto compilation = rig.compile(double_or_negate());
  rig.take_calls();
  for (const auto& [condition, expected] : {std::pair{1.0, Numbers{2, 4}}, std::pair{0.0, Numbers{-1, -2}}}) {
    const Job job(compilation, {b8({1}, {condition}), f32({2}, {1, 2})});
    EXPECT_TRUE(rig.finish(job.execution->compute()).ok());
    EXPECT_TRUE(matches(job.output(), f32({2}, expected)));
  }
  EXPECT_THAT(rig.take_calls(), ElementsAre("npu execute NONE", "nnapi-reference execute NONE"));
}

TEST(Interpreter, WhileRunsAnyNumberOfRoundsInEveryLaunchMode) {
  Rig rig(kAddsOnly);
  const auto compilation = rig.compile(double_until());
  for (const auto& [limit, expected] : {std::pair{1.0, 3.0}, std::pair{4.0, 6.0}, std::pair{40.0, 48.0}}) {
    const Job plain(compilation, {f32({1}, {3}), f32({1}, {limit})});
    EXPECT_TRUE(rig.finish(plain.execution->compute()).ok());
    EXPECT_TRUE(matches(plain.output(), f32({1}, {expected})));
    const Job fenced(compilation, {f32({1}, {3}), f32({1}, {limit})});
    EXPECT_TRUE(rig.finish((*rig.finish(fenced.execution->start_compute_after({}, 0ns)))->wait()).ok());
    EXPECT_TRUE(matches(fenced.output(), f32({1}, {expected})));
  }
}

TEST(Interpreter, ALoopThatNeverEndsTimesOutInVirtualTimeWithoutFallback) {
  Rig rig(kAddsOnly);
  const Job job(rig.compile(double_until()), {f32({1}, {0}), f32({1}, {1})});
  ASSERT_TRUE(job.execution->set_loop_timeout(1ms).ok());
  EXPECT_EQ(rig.finish(job.execution->compute()).code(), ResultCode::kMissedDeadlineTransient);
  EXPECT_GE(rig.world.loop().now(), Time(1ms));
  EXPECT_LT(rig.world.loop().now(), Time(1010us));
  EXPECT_THAT(rig.log.fallbacks, IsEmpty());
}

}  // namespace
}  // namespace nnemu::test
