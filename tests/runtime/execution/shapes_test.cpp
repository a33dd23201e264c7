#include <gmock/gmock.h>

#include <array>

#include "runtime/graph/graph.h"
#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using enum OperationCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Returns a model that computes -x[0 : size]. The size is an input, so the later shapes are unknown.
SharedModel negated_prefix() {
  Graph graph;
  const auto x = graph.input({OperandCode::kTensorFloat32, {40}});
  const auto size = graph.input({OperandCode::kTensorInt32, {1}});
  const auto prefix = graph.add(kSlice, {x, std::vector{0}, size});
  return *graph.finish({graph.add(kMul, {prefix, std::vector{-1.0}, 0})});
}

std::vector<cpu::Tensor> ones_and(double size) { return {f32({40}, Numbers(40, 1)), i32({1}, {size})}; }

const std::string kSlicesOnly = "devices: [{name: npu, supports: {operations: [SLICE]}}]";

TEST(DynamicTemporary, RegrowsByRunningItsStepAgainInEveryComputation) {
  Rig rig(kSlicesOnly);
  const Job job(rig.compile(negated_prefix()), ones_and(30));
  ASSERT_TRUE(job.execution->set_reusable(true).ok());
  for (int iteration = 0; iteration < 2; ++iteration) {
    rig.take_calls();
    EXPECT_TRUE(rig.finish(job.execution->compute()).ok());
    EXPECT_TRUE(matches(job.output(), f32({30}, Numbers(30, -1))));
    EXPECT_THAT(rig.take_calls(), ElementsAre("npu execute OUTPUT_INSUFFICIENT_SIZE", "npu execute NONE",
                                              "nnapi-reference execute NONE"));
  }
}

TEST(DynamicTemporary, AnEmptyOneForcesFullFallback) {
  Rig rig(kSlicesOnly);
  const Job job(rig.compile(negated_prefix()), ones_and(0));
  EXPECT_TRUE(rig.finish(job.execution->compute()).ok());
  EXPECT_THAT(job.execution->output_shape(0)->dimensions, ElementsAre(0));
  EXPECT_THAT(rig.log.fallbacks, ElementsAre("full"));
}

TEST(OutputShape, AShortBufferIsReportedWithTheShapeThatIsNeeded) {
  Rig rig(kSlicesOnly);
  const Job job(rig.compile(negated_prefix()), ones_and(5), 8);
  EXPECT_EQ(job.execution->output_shape(0).status().code(), ResultCode::kBadState);
  EXPECT_EQ(rig.finish(job.execution->compute()).code(), ResultCode::kOutputInsufficientSize);
  EXPECT_EQ(*job.execution->output_shape(0), (OutputShape{{5}, false}));
  EXPECT_THAT(rig.log.fallbacks, IsEmpty());
}

TEST(OutputShape, AFencedExecutionNeedsKnownSizes) {
  Rig rig("devices: [{name: npu}]");
  const Job job(rig.compile(negated_prefix()), ones_and(5));
  EXPECT_EQ(rig.finish(job.execution->start_compute_after({}, 0ns)).status().code(), ResultCode::kBadData);
}

TEST(DynamicTemporary, StartsAsOneElementPaddedAsItsDevicesPrefer) {
  const auto calls_at_level = [](int level) {
    Rig rig(R"(
devices:
  - {name: npu, supports: {operations: [SLICE]}, feature_level: 4}
  - name: gpu
    supports: {operations: [MUL]}
    feature_level: )" +
            std::to_string(level));
    const Job job(rig.compile(negated_prefix()), ones_and(4));
    rig.take_calls();
    EXPECT_TRUE(rig.finish(job.execution->compute()).ok());
    EXPECT_TRUE(matches(job.output(), f32({4}, Numbers(4, -1))));
    return rig.take_calls();
  };
  EXPECT_THAT(calls_at_level(4),
              ElementsAre("npu execute OUTPUT_INSUFFICIENT_SIZE", "npu execute NONE", "gpu execute NONE"));
  EXPECT_THAT(calls_at_level(5), ElementsAre("npu execute NONE", "gpu execute NONE"));
}

TEST(OutputShape, ALaterStepTransfersOnlyTheContentsOfTheBuffer) {
  Graph graph;
  const auto x = graph.input({OperandCode::kTensorFloat32, {40}});
  const auto prefix = graph.add(kSlice, {x, std::vector{0}, graph.input({OperandCode::kTensorInt32, {1}})});
  const SharedModel model = *graph.finish({prefix, graph.add(kNeg, {prefix})});
  Rig rig("devices: [{name: npu, supports: {operations: [NEG]}, latency: {transfer: 1 MB/s}}]");
  const auto execution = std::make_shared<Execution>(rig.compile(model));
  std::array<float, 40> input{1}, kept{}, negated{};
  std::int32_t size = 0;
  ASSERT_TRUE(execution->set_reusable(true).ok());
  ASSERT_TRUE(execution->set_argument(Direction::kInput, 0, nullptr, &input, sizeof input).ok());
  ASSERT_TRUE(execution->set_argument(Direction::kInput, 1, nullptr, &size, sizeof size).ok());
  ASSERT_TRUE(execution->set_argument(Direction::kOutput, 0, nullptr, &kept, sizeof kept).ok());
  ASSERT_TRUE(execution->set_argument(Direction::kOutput, 1, nullptr, &negated, sizeof negated).ok());
  for (const std::int32_t next : {5, 40, 10}) {
    size = next;
    const Time began = rig.world.loop().now();
    EXPECT_TRUE(rig.finish(execution->compute()).ok());
    // Each element transfers four bytes in and four bytes out.
    EXPECT_EQ(std::chrono::floor<std::chrono::microseconds>(rig.world.loop().now() - began), size * 8us);
    EXPECT_EQ(negated[0], -1);
  }
}

}  // namespace
}  // namespace nnemu::test
