#include <gmock/gmock.h>

#include "runtime/graph/graph.h"
#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using enum OperationCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> plan_for(const std::string& yaml, const SharedModel& model,
                                  const std::vector<std::string>& devices = {}) {
  Rig rig(yaml);
  return outline(rig.compile(model, devices)->plan());
}

TEST(Placement, TheBestReportedPerformanceWinsAndTheEarlierDeviceWinsATie) {
  EXPECT_THAT(
      plan_for(
          R"(devices: [{name: slow, performance: {default: {time: 0.8, power: 1}}}, {name: a}, {name: b}])",
          chain({kAdd})),
      ElementsAre("a 0"));
}

TEST(Placement, TheCpuWinsEveryTie) {
  EXPECT_THAT(plan_for("devices: [{name: npu, performance: {default: {time: 1, power: 1}}}]", chain({kAdd})),
              ElementsAre("nnapi-reference 0"));
}

TEST(Placement, LowPowerComparesPower) {
  Rig rig(R"(devices: [{name: fast, performance: {default: {time: 0.1, power: 0.9}}},
                       {name: frugal, performance: {default: {time: 0.9, power: 0.1}}}])");
  const auto compilation = rig.unfinished(chain({kAdd}));
  ASSERT_TRUE(compilation->set_preference(Preference::kLowPower).ok());
  ASSERT_TRUE(rig.finish(compilation->finish()).ok());
  EXPECT_THAT(outline(compilation->plan()), ElementsAre("frugal 0"));
}

TEST(Placement, ARelaxedModelUsesTheRelaxedPerformance) {
  const std::string yaml =
      "devices: [{name: gpu, performance: {default: {time: 2, power: 2}, relaxed: {time: 0.5, power: 1}}}]";
  Model relaxed = *chain({kAdd});
  relaxed.relaxed = true;
  EXPECT_THAT(plan_for(yaml, chain({kAdd})), ElementsAre("nnapi-reference 0"));
  EXPECT_THAT(plan_for(yaml, std::make_shared<Model>(relaxed)), ElementsAre("gpu 0"));
}

TEST(Placement, AnOldDriverIsOfferedOnlyOperationsOfItsFeatureLevel) {
  EXPECT_THAT(plan_for("devices: [{name: old, feature_level: 1}]", chain({kAdd, kSub, kNeg, kMul})),
              ElementsAre("old 0", "nnapi-reference 1 2", "old 3"));
}

TEST(Placement, StepsAreFormedGreedilyFromTheLastDevice) {
  Graph graph;
  const auto x = graph.input({OperandCode::kTensorFloat32, {2}});
  const auto on_npu = graph.add(kRelu, {x});
  const auto early = graph.add(kAbs, {x});
  const auto late = graph.add(kNeg, {on_npu});
  const SharedModel model = *graph.finish({graph.add(kAdd, {early, late, 0})});
  EXPECT_THAT(plan_for("devices: [{name: npu, supports: {operations: [RELU, ADD]}}]", model),
              ElementsAre("nnapi-reference 1", "npu 0", "nnapi-reference 2", "npu 3"));
}

TEST(Placement, ControlFlowThatTheCpuWinsIsInterpreted) {
  EXPECT_THAT(plan_for("devices: [{name: npu, supports: {operations: [ADD]}}]", double_or_negate()),
              ElementsAre("interpreter 0", "npu 0", "nnapi-reference 0"));
  EXPECT_THAT(plan_for("devices: [{name: npu}]", double_until()), ElementsAre("npu 0"));
}

TEST(Placement, PartitioningOffUsesTheCpuUnlessDevicesAreNamed) {
  const std::string yaml = "{runtime: {partitioning: off}, devices: [{name: npu}]}";
  EXPECT_THAT(plan_for(yaml, chain({kAdd})), ElementsAre("nnapi-reference 0"));
  EXPECT_THAT(plan_for(yaml, chain({kAdd}), {"npu"}), ElementsAre("npu 0"));
}

TEST(Placement, AnExplicitListThatCannotRunTheModelNamesTheOperation) {
  Rig rig("devices: [{name: npu, supports: {operations: [ADD]}}]");
  const Status status = rig.finish(rig.unfinished(chain({kAdd, kTanh}), {"npu"})->finish());
  EXPECT_EQ(status.code(), ResultCode::kBadData);
  EXPECT_THAT(std::string(status.message()), HasSubstr("TANH"));
}

TEST(Placement, AStepThatReadsOnlyConstantsSendsTheModelToTheCpu) {
  Graph graph;
  const OperandType pair{OperandCode::kTensorFloat32, {2}};
  const auto x = graph.input(pair);
  const auto folded = graph.add(kRelu, {graph.constant(pair, std::vector{1.0F, -1.0F})});
  const SharedModel model = *graph.finish({graph.add(kAdd, {x, folded, 0})});
  const std::string devices = "devices: [{name: npu, supports: {operations: [RELU]}}]";
  EXPECT_THAT(plan_for(devices, model), ElementsAre("nnapi-reference 0 1"));

  Rig strict(devices + "\nruntime: {partitioning: without_fallback}");
  EXPECT_EQ(strict.finish(strict.unfinished(model)->finish()).code(), ResultCode::kOpFailed);
}

TEST(Placement, PaddingIsTheLargestThatAnyStepPrefers) {
  Rig rig("devices: [{name: old, feature_level: 4, supports: {operations: [RELU]}}]");
  const auto compilation = rig.compile(chain({kRelu, kNeg}));
  EXPECT_EQ(compilation->memory_preference(Direction::kInput, 0)->padding, 1U);
  EXPECT_EQ(compilation->memory_preference(Direction::kOutput, 0)->padding, 64U);
  EXPECT_EQ(compilation->memory_preference(Direction::kOutput, 1).status().code(), ResultCode::kBadData);
}

}  // namespace
}  // namespace nnemu::test
