#include "tests/cpu_ref/executor/fixtures.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

const OperandType kCounter{OperandCode::kTensorInt32, {1}};

SharedModel loop_over(const SharedModel& body, const OperandType& type) {
  Graph graph;
  const auto x = graph.input(type);
  return *graph.finish({graph.add(kWhile, {countdown_condition(type), body, x, graph.input(kCounter)})});
}

TEST(ControlFlow, ComputesItsSamples) { expect_all_compute(add_control_flow_samples); }

TEST(ControlFlow, LetsShapesGrowBetweenIterations) {
  Graph body;
  const auto x = body.input(floats({0}));
  const auto n = body.input(kCounter);
  const auto longer = body.add(kConcatenation, {x, body.add(kCast, {n}, {floats({1})}), 0});
  const SharedModel model =
      loop_over(*body.finish({longer, body.add(kSub, {n, std::vector{1}, 0})}), floats({0}));
  const auto outputs = cpu::evaluate(model, std::vector{f32({1}, {9}), i32({1}, {3})});
  EXPECT_TRUE(matches(outputs->front(), f32({4}, {9, 3, 2, 1})));
}

TEST(ControlFlow, ReportsEachIterationAndLetsTheObserverEndTheLoop) {
  const SharedModel model = loop_over(doubling_body(floats({1})), floats({1}));
  RecordingObserver observer;
  ASSERT_TRUE(cpu::evaluate(model, std::vector{f32({1}, {1}), i32({1}, {1})}, {}, &observer).ok());
  EXPECT_THAT(observer.events,
              ElementsAre("entered", "GREATER", ::testing::_, ::testing::_, "GREATER", "left", "WHILE"));

  const auto late = cpu::evaluate(model, std::vector{f32({1}, {1}), i32({1}, {1000})}, {}, &observer);
  EXPECT_EQ(late.status().code(), ResultCode::kMissedDeadlineTransient);
  EXPECT_EQ(observer.events.back(), "left");
}

TEST(ControlFlow, LimitsIterationsWithoutAnObserver) {
  const SharedModel model = loop_over(doubling_body(floats({1})), floats({1}));
  const auto endless = cpu::evaluate(model, std::vector{f32({1}, {0}), i32({1}, {2e9})});
  EXPECT_EQ(endless.status().code(), ResultCode::kMissedDeadlineTransient);
}

TEST(ControlFlow, EndsCallsThatDoubleAtEveryLevel) {
  SharedModel model = self_combination(kAdd, floats({1}));
  for (int depth = 0; depth < 60; ++depth) {
    Graph graph;
    const auto always = graph.constant({OperandCode::kTensorBool8, {1}}, std::vector<std::uint8_t>{1});
    const auto once = graph.add(kIf, {always, model, model, graph.input(floats({1}))});
    model = *graph.finish({graph.add(kIf, {always, model, model, once})});
  }
  EXPECT_EQ(cpu::evaluate(model, std::vector{f32({1}, {0})}).status().code(),
            ResultCode::kMissedDeadlineTransient);
}

TEST(ControlFlow, RejectsAnOmittedCondition) {
  const SharedModel model = self_combination(kAdd, floats({1}));
  EXPECT_TRUE(fails(kIf, {b8({1}, {}), model, model, f32({1}, {1})}, {floats({1})}, "condition is omitted"));
}

}  // namespace
}  // namespace nnemu::test
