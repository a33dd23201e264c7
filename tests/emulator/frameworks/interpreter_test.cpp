#include "emulator/frameworks/tflite/interpreter.h"

#include "emulator/models/operators/control_flow.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/shape.h"
#include "tests/emulator/frameworks/test_graph.h"

namespace nnemu::test {
namespace {

NodeSupport only(std::vector<OperatorName> operators) { return {.operators = std::move(operators)}; }

// Makes runs of RELU with those lengths, with a CEIL after each.
TestGraph relu_runs(const std::vector<int>& lengths) {
  TestGraph graph;
  TensorIndex x = graph.input();
  for (const int length : lengths) {
    for (int at = 0; at < length; ++at) x = graph.relu(x);
    x = graph.ceil(x);
  }
  return graph;
}

TEST(Interpreter, RunsEverythingOnTheCpuWithoutDelegates) {
  EXPECT_THAT(partitions_of(place(relu_runs({2}), {})), ElementsAre("cpu: 0 1 2"));
}

TEST(Interpreter, JoinsNodesThatAreNotConnected) {
  TestGraph graph;
  const TensorIndex x = graph.input();
  graph.relu(x);
  const TensorIndex rounded = graph.ceil(x);
  graph.relu(x);
  graph.relu(rounded);
  EXPECT_THAT(partitions_of(place(graph, {direct("gpu", only({"RELU"}))})),
              ElementsAre("0: 0 2", "cpu: 1", "0: 3"));
}

TEST(Interpreter, RecordsTheCapAndTheMinimum) {
  Delegate delegate = direct("gpu", only({"RELU"}));
  delegate.max_partitions = 1;
  delegate.min_nodes = 2;
  const GraphPlacement placement = place(relu_runs({2, 1, 3}), {delegate});
  EXPECT_THAT(partitions_of(placement), ElementsAre("cpu: 0 1 2 3 4", "0: 5 6 7", "cpu: 8"));
  EXPECT_EQ(rejection_of(placement, 0).reason, Reason::kMaxPartitions);
  EXPECT_EQ(rejection_of(placement, 2).reason, Reason::kOperator);
  EXPECT_EQ(rejection_of(placement, 3).reason, Reason::kMinNodes);
  EXPECT_TRUE(placement.subgraphs.front().rejections.at(5).empty());
}

TEST(Interpreter, CapsOnlyNnapiByDefault) {
  const TestGraph graph = relu_runs({2, 1, 2, 2});
  EXPECT_EQ(rejection_of(place(graph, {Delegate{}}), 3).reason, Reason::kMaxPartitions);
  EXPECT_THAT(partitions_of(place(graph, {Delegate{.max_partitions = 0}})), testing::Contains("0: 3"));
  EXPECT_THAT(partitions_of(place(graph, {direct("gpu", only({"RELU"}))})), testing::Contains("0: 3"));
}

TEST(Interpreter, OffersALaterDelegateOnlyWhatIsLeft) {
  TestGraph graph;
  graph.ceil(graph.tanh(graph.relu(graph.tanh(graph.input()))));
  const GraphPlacement placement = place(graph, {direct("gpu", only({"RELU"})), Delegate{}});
  EXPECT_THAT(partitions_of(placement), ElementsAre("1: 0", "0: 1", "1: 2", "cpu: 3"));
  EXPECT_EQ(rejection_of(placement, 1, 1).reason, Reason::kEarlierDelegate);
  EXPECT_EQ(placement.subgraphs.front().rejections.at(3).size(), 2);
}

TEST(Interpreter, KeepsNodesWithSideEffectsInOrder) {
  TestGraph graph;
  const TensorIndex x = graph.input();
  const TensorIndex handle = graph.add("VAR_HANDLE", {}, {}, declared(kResource));
  graph.add_many("ASSIGN_VARIABLE", {}, {handle, x}, {});
  graph.add("READ_VARIABLE", {}, {handle}, declared(kFloat32, {1, 4, 4, 2}));
  EXPECT_THAT(partitions_of(place(graph, {direct("gpu", only({"VAR_HANDLE", "READ_VARIABLE"}))})),
              ElementsAre("0: 0", "cpu: 1", "0: 2"));
}

TEST(Interpreter, PlacesEverySubgraph) {
  TestGraph graph;
  const TensorIndex condition = graph.input(declared(kBool, {1}));
  graph.add("IF", source::If{SubgraphIndex{1}, SubgraphIndex{1}}, {condition, graph.input()});
  graph.last_node().subgraphs = {SubgraphIndex{1}};
  graph.begin_subgraph();
  graph.set_outputs({graph.relu(graph.input())});
  const GraphPlacement placement = place(graph, {Delegate{}});
  ASSERT_THAT(partitions_of(placement), ElementsAre("cpu: 0"));
  EXPECT_EQ(placement.subgraphs.back().partitions.front().delegate, DelegateIndex{0});
}

// Reshapes an input to its own shape, after passing that shape through an operator.
TestGraph reshape_through(const std::string& name, source::Binary::Function function, double operand) {
  TestGraph graph;
  const TensorIndex x = graph.input();
  const TensorIndex shape = graph.add("SHAPE", source::Shape{}, {x}, declared(kInt32));
  graph.add("RESHAPE", source::Reshape{},
            {x, graph.add(name, source::Binary{function}, {shape, graph.integers({operand})})});
  return graph;
}

TEST(DynamicTensors, AShapeThatIsKnownEarlyIsNoObstacle) {
  const TestGraph graph = reshape_through("MUL", source::Binary::Function::kMul, 1);
  EXPECT_THAT(partitions_of(place(graph, {direct("gpu")})), ElementsAre("0: 0 1 2"));
}

TEST(DynamicTensors, RefuseEvenADelegateThatWantsNothing) {
  const TestGraph graph = reshape_through("ADD", source::Binary::Function::kAdd, 0);
  const GraphPlacement placement = place(graph, {direct("gpu", only({"TANH"}))});
  ASSERT_TRUE(placement.failure);
  EXPECT_EQ(placement.failure->cause, Cause::kDynamicTensor);
  EXPECT_EQ(placement.failure->node, NodeIndex{2});
  EXPECT_THAT(placement.failure->text, HasSubstr("ADD"));
  EXPECT_THAT(partitions_of(place(graph, {})), ElementsAre("cpu: 0 1 2"));
}

TEST(DynamicTensors, TheEmptyShapeOfAScalarIsKnownEarly) {
  TestGraph graph;
  graph.add("RESHAPE", source::Reshape{}, {graph.input(Dimensions{1}), graph.tensor(declared(kInt32, {0}))});
  EXPECT_THAT(partitions_of(place(graph, {direct("gpu")})), ElementsAre("0: 0"));
}

TEST(DynamicTensors, ComeFromBranchesThatDifferInShape) {
  TestGraph graph;
  const TensorIndex condition = graph.input(declared(kBool, {1}));
  graph.add("IF", source::If{SubgraphIndex{1}, SubgraphIndex{2}}, {condition, graph.input()});
  graph.last_node().subgraphs = {SubgraphIndex{1}, SubgraphIndex{2}};
  graph.begin_subgraph();
  graph.set_outputs({graph.relu(graph.input())});
  graph.begin_subgraph();
  graph.set_outputs({graph.add("RESHAPE", source::Reshape{{32}}, {graph.input()})});
  EXPECT_EQ(place(graph, {Delegate{}}).failure.value().cause, Cause::kDynamicTensor);
}

TEST(DynamicTensors, ComeFromAVariableWithNoStoredShape) {
  TestGraph graph;
  graph.add("READ_VARIABLE", {}, {graph.add("VAR_HANDLE", {}, {}, declared(kResource))}, declared(kFloat32));
  EXPECT_EQ(place(graph, {direct("gpu")}).failure.value().node, NodeIndex{1});
}

}  // namespace
}  // namespace nnemu::test
