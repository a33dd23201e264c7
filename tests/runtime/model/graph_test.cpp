#include "runtime/operations/analysis.h"
#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

// Returns input `at` of the model's only operation.
OperandView input_view(const SharedModel& model, std::size_t at) {
  return ops::view_of(model->operands[first_operation(model).inputs[at]]);
}

TEST(Graph, InfersTheTypeAndShapeOfAResult) {
  Graph graph;
  const OperandIndex x = graph.input({kQU, {3, 1}, 0.5, 7});
  const OperandIndex sum = graph.add(kAdd, {x, graph.input({kQU, {4}, 1}), 0});
  EXPECT_TRUE(graph.operand(sum).type.same_elements(graph.operand(x).type));
  EXPECT_THAT(graph.operand(sum).type.dimensions, ElementsAre(3, 4));
  EXPECT_EQ(to_string(graph.operand(graph.add(kLess, {x, x})).type), "bool [3, 1]");
  EXPECT_EQ(graph.operand(graph.add(kSoftmax, {x, 1})).type.scale, 1.0F / 256);
  EXPECT_EQ(graph.operand(graph.add(kAdd, {x, x, 0}, {OperandType{kQU, {}, 2}})).type.scale, 2);
  EXPECT_TRUE(accepted(graph.status()));
}

TEST(Graph, KnowsAFixedRangeEvenWithoutShapes) {
  Graph graph;
  const OperandType result = graph.operand(graph.add(kTanh, {graph.input({kQU, {0}, 0.5})})).type;
  EXPECT_TRUE(result.same_elements({kQU, {}, 1.0F / 128, 128}));
}

TEST(Graph, TakesTheMainTypeFromAResultIfNoInputHasIt) {
  Graph graph;
  const OperandIndex filled = graph.add(kFill, {std::vector{2, 3}, 1.5}, {OperandType{kF16}});
  EXPECT_EQ(to_string(graph.operand(filled).type), "float16 [2, 3]");
  EXPECT_EQ(to_string(graph.operand(graph.add(kFill, {std::vector{2}, 1})).type), "int32 [2]");
}

TEST(Graph, LeavesShapesAsStatedIfTheyDependOnARun) {
  Graph graph;
  const OperandIndex x = graph.input({kF32, {6}});
  const OperandIndex shape = graph.input({kI32, {2}});
  EXPECT_THAT(graph.operand(graph.add(kReshape, {x, shape})).type.dimensions, ElementsAre());
  EXPECT_THAT(graph.operand(graph.add(kReshape, {x, shape}, {OperandType{kF32, {2, 0}}})).type.dimensions,
              ElementsAre(2, 0));
  EXPECT_TRUE(accepted(graph.status()));
}

TEST(Graph, PlainValuesTakeTheTypeOfTheirSlot) {
  Graph graph;
  const SharedModel model = *graph.finish({graph.add(kSoftmax, {graph.input({kF16, {2, 2}}), 3, 0.0})});
  EXPECT_EQ(input_view(model, 1).code(), OperandCode::kFloat16);
  EXPECT_EQ(input_view(model, 1).real(), 3);
  EXPECT_EQ(input_view(model, 2).code(), OperandCode::kInt32);
}

TEST(Graph, HowAValueIsWrittenChoosesBetweenForms) {
  Graph graph;
  const OperandIndex image = graph.input({kF16, {1, 3, 3, 1}});
  EXPECT_THAT(graph.operand(graph.add(kResizeBilinear, {image, 2, 2})).type.dimensions,
              ElementsAre(1, 2, 2, 1));
  EXPECT_THAT(graph.operand(graph.add(kResizeBilinear, {image, 2.0, 2.0})).type.dimensions,
              ElementsAre(1, 6, 6, 1));
}

TEST(Graph, RejectsAValueThatItsSlotCannotHold) {
  for (const Graph::Input& activation : std::vector<Graph::Input>{0.5, 1e10, true, std::vector{1}}) {
    Graph graph;
    const OperandIndex x = graph.input({kF32, {1}});
    graph.add(kAdd, {x, x, activation});
    EXPECT_TRUE(rejected(graph.status(), "input 2 (activation) is INT32, so it cannot be"));
  }
}

TEST(Graph, DoesNotInventAScale) {
  Graph graph;
  graph.add(kQuantize, {graph.input({kF32, {1}})});
  EXPECT_TRUE(rejected(graph.status(), "its scale must be stated"));
}

TEST(Graph, KeepsTheFirstFailureAndNamesTheTensors) {
  Graph graph;
  const OperandIndex x = graph.input({kF32, {2}}, "x");
  const OperandIndex y = graph.add(kRelu, {x}, {OperandType{kF32, {3}}}, "clip");
  const OperandIndex z = graph.add(kAdd, {y, OperandIndex{99}});
  EXPECT_EQ(graph.operand(z).lifetime, Lifetime::kTemporary);
  EXPECT_TRUE(
      rejected(graph.finish({z}),
               "operation 0 (RELU 'clip') of 'x': output 0 is declared as [3], but the inputs make it [2]",
               ResultCode::kOpFailed));
}

TEST(Graph, RejectsAnOperandOfAnotherGraph) {
  Graph graph;
  graph.add(kRelu, {OperandIndex{5}});
  EXPECT_TRUE(rejected(graph.status(), "not of this graph"));
}

}  // namespace
}  // namespace nnemu::test
