#include <gmock/gmock.h>

#include "runtime/graph/graph.h"
#include "runtime/validation/operation_rules.h"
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

TEST(Interpreter, WhileRunsAnyNumberOfIterationsInEveryLaunchMode) {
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

// Returns a model that maps (condition, x) to -x.
SharedModel negation() {
  Graph graph;
  graph.input({OperandCode::kTensorBool8, {1}});
  return *graph.finish({graph.add(kNeg, {graph.input({OperandCode::kTensorFloat32, {1}})})});
}

// Returns a model that passes (condition, x) through `count` IFs in a row, each with `branch` as both
// branches.
SharedModel ifs_around(const SharedModel& branch, int count) {
  const OperandType type{OperandCode::kTensorFloat32, {1}};
  Graph graph;
  const auto condition = graph.input({OperandCode::kTensorBool8, {1}});
  auto x = graph.input(type);
  for (int made = 0; made < count; ++made)
    x = graph.add(kIf, {condition, branch, branch, condition, x}, {type});
  return *graph.finish({x});
}

TEST(ControlFlowLimits, TheDeepestNestingRunsDespiteExponentiallyManyUses) {
  SharedModel model = negation();
  for (std::size_t depth = 0; depth < kMaxModelNesting; ++depth) model = ifs_around(model, 1);
  for (const char* scenario : {"devices: []", "devices: [{name: npu}]"}) {
    Rig rig(scenario);
    const Job job(rig.compile(model), {b8({1}, {1}), f32({1}, {3})});
    EXPECT_TRUE(rig.finish(job.execution->compute()).ok());
    EXPECT_TRUE(matches(job.output(), f32({1}, {-3})));
  }
}

TEST(ControlFlowLimits, APlanWithOver20000ModelUsesFallsBackIfAllowed) {
  Rig rig("devices: []");
  EXPECT_EQ(rig.compile(ifs_around(negation(), 10'000))->plan().block_count, 1 + 20'000);
  const SharedModel too_many = ifs_around(negation(), 10'001);
  EXPECT_TRUE(rig.compile(too_many)->plan().single_device);
  EXPECT_EQ(rig.finish(rig.unfinished(too_many, {"nnapi-reference"})->finish()).code(),
            ResultCode::kOpFailed);
}

TEST(ControlFlowLimits, AtMostAMillionCallsRunWithoutALoopIteration) {
  Rig rig("devices: [{name: npu}]");
  const auto code_after = [&](int thousands) {
    const Job job(rig.compile(ifs_around(ifs_around(negation(), 999), thousands), {"npu"}),
                  {b8({1}, {1}), f32({1}, {3})});
    return rig.finish(job.execution->compute()).code();
  };
  EXPECT_EQ(code_after(1000), ResultCode::kNoError);
  EXPECT_EQ(code_after(1001), ResultCode::kMissedDeadlineTransient);
}

TEST(StepRoles, FollowABufferIntoBranchesAndLoopsButNotWhereTheRuntimeHandlesIt) {
  Rig rig(kAddsOnly);
  const auto users = [&](const SharedModel& model, Direction direction, std::size_t index) {
    const auto compilation = rig.compile(model);
    std::vector<std::string> names;
    for (const StepRole& role : compilation->step_roles().of(direction, index))
      names.push_back(fmt::format("{} {}", role.step->device->name(), name_of(role.direction)));
    return names;
  };
  EXPECT_THAT(users(double_or_negate(), Direction::kInput, 0), IsEmpty());
  EXPECT_THAT(users(double_or_negate(), Direction::kInput, 1),
              ElementsAre("npu input", "nnapi-reference input"));
  EXPECT_THAT(users(double_or_negate(), Direction::kOutput, 0),
              ElementsAre("npu output", "nnapi-reference output"));
  EXPECT_THAT(users(double_until(), Direction::kInput, 0), ElementsAre("nnapi-reference input", "npu input"));
  EXPECT_THAT(users(double_until(), Direction::kOutput, 0), IsEmpty());
}

}  // namespace
}  // namespace nnemu::test
