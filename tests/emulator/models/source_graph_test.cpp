#include "emulator/models/lowering/analyse.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/pooling.h"
#include "emulator/models/operators/unary.h"
#include "tests/emulator/models/run_in_parts.h"
#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

using source::NodeIndex;
using source::Target;
using source::WorkClass;

class SourceGraph : public TfliteTest {
 protected:
  static const source::Node& node(const source::SharedGraph& graph, std::uint32_t number) {
    return graph->main().nodes[NodeIndex{number}];
  }
  static const source::Tensor& result(const source::SharedGraph& graph, std::uint32_t number) {
    return *graph->main().output(node(graph, number));
  }

  int variable(const char* name) {
    return add(VAR_HANDLE, {}, {fb::Element::RESOURCE},
               fb::CreateVarHandleOptionsDirect(builder(), nullptr, name));
  }

  // Has packed weights, a computed shape, a high rank, a variable and a size that is known only at run time.
  source::SharedGraph graph_with_everything() {
    const int setup = begin_subgraph();
    add({ASSIGN_VARIABLE, {variable("total"), constant(f32({6}), counting(6, 10))}});
    end_subgraph({});
    const int x = input(f32({6}));
    const int k = input(i32());
    add({CALL_ONCE, {}, {}, fb::CreateCallOnceOptions(builder(), setup)});
    const int weights =
        add(DEQUANTIZE, {constant({fb::Element::FLOAT16, {1, 1, 4, 1, 6}}, counting(24, -3))});
    const int wide = add(GELU, {add(MUL, {x, weights})});
    const int sums = add(RESHAPE, {add(SUM, {wide, ints({2})}), add(SHAPE, {x}, i32())});
    const int total = variable("total");
    const int next = add(ADD, {add(READ_VARIABLE, {total}, f32({6})), sums});
    add({ASSIGN_VARIABLE, {total, next}});
    const Indexes top = add_many(TOPK_V2, {next, k}, {f32(), i32()});
    return read({add(NEG, {top[0]}), top[1], weights, x, scalar(4)});
  }
};

TEST_F(SourceGraph, HoldsTheFilesOwnNodesWithTheirWork) {
  const int x = input(f32({1, 8, 8, 3}));
  const int filter = constant(f32({4, 3, 3, 3}), counting(108));
  const int y = add(CONV_2D, {x, filter, -1}, named("stem", f32()),
                    fb::CreateConv2DOptions(builder(), fb::Padding::SAME, 2, 1));
  const source::SharedGraph graph = read({add(GELU, {y})});

  ASSERT_EQ(graph->main().nodes.size(), 2);
  const source::Node& convolution = node(graph, 0);
  EXPECT_EQ(convolution.name, "stem");
  EXPECT_EQ(convolution.inputs.back(), source::kOmitted);
  EXPECT_THAT(convolution.op.as<source::Convolution>()->window.strides, ElementsAre(1, 2));
  EXPECT_THAT(result(graph, 0).shape, ElementsAre(1, 8, 4, 4));
  EXPECT_EQ(convolution.work.kind, WorkClass::kConvolution);
  EXPECT_EQ(convolution.work.multiply_adds, 8 * 4 * 4 * 27);
  EXPECT_EQ(convolution.work.bytes_read, 8 * 8 * 3 * 4);
  EXPECT_EQ(convolution.work.weight_bytes, 108 * 4);
  EXPECT_EQ(convolution.work.bytes_written, 128 * 4);
  EXPECT_EQ(node(graph, 1).operator_name, "GELU");
  EXPECT_EQ(node(graph, 1).work.kind, WorkClass::kTranscendental);
  EXPECT_EQ(node(graph, 1).work.elements, 128);
}

TEST_F(SourceGraph, ALookupCountsOnlyTheRowsThatItReads) {
  const source::SharedGraph graph =
      read({add(GATHER, {constant(f32({100, 2}), counting(200)), input(i64({3}))})});
  EXPECT_EQ(node(graph, 0).work.weight_bytes, 3 * 2 * 4);
  EXPECT_EQ(node(graph, 0).work.bytes_read, 3 * 8);
}

TEST_F(SourceGraph, ACustomOperatorHasUnknownWork) {
  const int y = tensor(u8(1, 0, {1, 10}));
  add({.code = CUSTOM,
       .inputs = {input(u8(1, 0, {1, 4}))},
       .outputs = {y},
       .custom_name = "edgetpu-custom-op"});
  const source::SharedGraph graph = read({y});
  EXPECT_TRUE(node(graph, 0).is_custom);
  EXPECT_FALSE(node(graph, 0).work.is_known());
  EXPECT_THAT(result(graph, 0).shape, ElementsAre(1, 10));
}

TEST_F(SourceGraph, ALoopHasTheWorkOfAllItsRounds) {
  const int condition = begin_subgraph();
  const int counter = input(i32());
  input(f32());
  end_subgraph({add(LESS, {counter, scalar(5)}, flags())});
  const int body = begin_subgraph();
  const int next = add(ADD, {input(i32()), scalar(1)}, i32());
  end_subgraph({next, add(EXP, {input(f32())})});
  const source::SharedGraph graph = read(add_many(WHILE, {scalar(0), input(f32({100}))}, {i32(), f32()},
                                                  fb::CreateWhileOptions(builder(), condition, body)));
  EXPECT_EQ(node(graph, 0).work.elements, 5 * 101 + 6);
  EXPECT_FALSE(node(graph, 0).work.is_estimate);
}

TEST_F(SourceGraph, ShapesFollowFromConstantsUnlessTheyDependOnAnInput) {
  const int x = input(f32({2, 3}));
  const int doubled = add(MUL, {add(SHAPE, {x}, i32()), scalar(2)}, i32());
  const int fixed = add(FILL, {doubled, constant(f32(), {1})});
  const source::SharedGraph graph = read({fixed, add(NEG, {add(TILE, {x, input(i32({2}))}, f32({4, 3}))})});

  EXPECT_THAT(source::known_numbers(result(graph, 1)), testing::Optional(ElementsAre(4, 6)));
  EXPECT_THAT(result(graph, 2).shape, ElementsAre(4, 6));
  EXPECT_EQ(result(graph, 2).origin, source::Origin::kDerived);
  EXPECT_FALSE(result(graph, 2).has_run_time_shape);
  EXPECT_TRUE(result(graph, 4).has_run_time_shape);
  EXPECT_THAT(result(graph, 4).shape, ElementsAre(4, 3));
  EXPECT_TRUE(node(graph, 4).work.is_estimate);
}

class Signatures : public SourceGraph {
 protected:
  Indexes two_signatures() {
    const int second = begin_subgraph();
    end_subgraph({add(ABS, {input(f32({3}))})});
    add_signature("prefill", 0);
    add_signature("decode", second);
    return {add(NEG, {input(f32({2}))})};
  }
};

TEST_F(Signatures, ChooseTheSubgraphAndItsInputs) {
  const source::SharedGraph graph =
      read(two_signatures(), {.input_shapes = {{"0", {5}}}, .signature = "decode"});
  EXPECT_EQ(node(graph, 0).operator_name, "ABS");
  EXPECT_THAT(result(graph, 0).shape, ElementsAre(5));
}

TEST_F(Signatures, MustBeChosenIfThereAreSeveral) {
  EXPECT_THAT(refusal(two_signatures(), {.where = {"app.yaml", 3}}),
              AllOf(HasSubstr("app.yaml:3"), HasSubstr("prefill, decode")));
}

TEST_F(Signatures, AnUnknownOneSuggestsTheNearest) {
  EXPECT_THAT(refusal(two_signatures(), {.signature = "decod"}), HasSubstr("'decode'"));
}

TEST_F(SourceGraph, GivesTheSameValuesHoweverItIsCut) {
  const source::SharedGraph graph = graph_with_everything();
  const auto three_runs = [&](unsigned cuts) {
    PartsRunner runner(graph, cut_into_parts(*graph, [&](std::size_t at) { return (cuts >> at & 1) != 0; }));
    std::vector<Numbers> results;
    for (const double k : {2, 0, 3}) {
      const std::vector inputs{
          cpu::Tensor::from_numbers({OperandCode::kTensorFloat32, {6}}, Numbers{0, 0, 0, 0, 0, 1}),
          cpu::Tensor::from_numbers({OperandCode::kTensorInt32, {1}}, {{k}})};
      for (const cpu::Tensor& output : runner.run(inputs)) results.push_back(output.numbers());
    }
    return results;
  };
  const std::vector<Numbers> whole = three_runs(0);
  // Each run adds gelu(2) + 8 + 14 + 20 to the last element, which starts at 15.
  EXPECT_THAT(whole[0], ElementsAre(testing::DoubleNear(-58.9545, 1e-3), -14));
  EXPECT_THAT(whole[5], testing::IsEmpty());
  EXPECT_THAT(whole[10], ElementsAre(testing::DoubleNear(-146.8635, 1e-3), -14, -13));
  const unsigned all = (1U << graph->main().nodes.size()) - 1;
  for (unsigned cuts = all; cuts > 0; cuts -= std::min(cuts, 97U)) EXPECT_EQ(three_runs(cuts), whole) << cuts;
}

TEST_F(SourceGraph, APartHasOnlyItsBoundaryTensorsAndNamesItsNodes) {
  const int x = input(f32({40}));
  const int weights = add(DEQUANTIZE, {constant({fb::Element::FLOAT16, {40}}, counting(40))});
  const int negated = add(NEG, {x});
  const int smooth = add(GELU, {add(MUL, {negated, weights})});
  const source::SharedGraph graph = read({add(ABS, {smooth})});

  EXPECT_EQ(source::lower_nodes(graph, {{NodeIndex{0}}}, Target::kInternal).model, nullptr);
  const source::LoweredNodes part =
      source::lower_nodes(graph, {{NodeIndex{3}, NodeIndex{2}}}, Target::kInternal);
  EXPECT_THAT(part.inputs, ElementsAre(static_cast<source::TensorIndex>(negated)));
  EXPECT_THAT(part.outputs, ElementsAre(static_cast<source::TensorIndex>(smooth)));
  EXPECT_THAT(part.node_of_operation, ElementsAre(NodeIndex{2}, NodeIndex{3}));
  const std::vector<NodeIndex> for_nnapi = source::lower_graph(graph, Target::kNnapi).node_of_operation;
  EXPECT_EQ(std::ranges::count(for_nnapi, NodeIndex{3}), 17);
}

TEST_F(SourceGraph, ThePartsOfARelaxedGraphAreRelaxed) {
  const auto graph = std::make_shared<source::Graph>(*read({add(NEG, {input(f32({2}))})}));
  EXPECT_FALSE(source::lower_nodes(graph, {{NodeIndex{0}}}, Target::kInternal).model->relaxed);
  graph->relaxed = true;
  EXPECT_TRUE(source::lower_nodes(graph, {{NodeIndex{0}}}, Target::kInternal).model->relaxed);
}

TEST_F(SourceGraph, ForTimingEachNodeIsOneOperation) {
  const source::SharedGraph graph = graph_with_everything();
  for (const std::vector<NodeIndex>& nodes :
       cut_into_parts(*graph, [](std::size_t at) { return at % 3 == 1; })) {
    const source::LoweredNodes part = source::lower_nodes(graph, nodes, Target::kTimingOnly);
    std::vector<NodeIndex> timed;
    for (const Operation& operation : part.model->operations) {
      if (operation.code == OperationCode::kCustom) timed.push_back(part.node_of_operation[operation.number]);
    }
    EXPECT_THAT(timed, testing::UnorderedElementsAreArray(nodes));
  }
}

// Builds a convolution, RELU and max pooling whose channels come first, as ONNX has them.
source::SharedGraph channels_first_network(bool has_weights) {
  source::Subgraph main;
  source::TensorIndex last =
      main.tensors.add({.type = source::ElementType::kFloat32, .declared_shape = Dimensions{1, 2, 3}});
  main.inputs = {last};
  const auto append = [&](source::Operator op, std::vector<source::TensorIndex> arguments) {
    arguments.insert(arguments.begin(), last);
    last = main.tensors.add({});
    main.nodes.add({.inputs = arguments, .outputs = {last}, .op = std::move(op), .arguments = arguments});
  };
  source::Tensor filter = source::stored_floats({2, 2, 2}, {1, 0, 0, 1, -1, 0, 0, 2});
  if (!has_weights) filter.data = nullptr;
  const source::Window padded{
      .padding = source::Padding::kExplicit, .pads_before = {1}, .layout = source::Layout::kChannelsFirst};
  append(source::Convolution{padded, source::FilterLayout::kOIS}, {main.tensors.add(filter)});
  append(source::Unary{source::Unary::Function::kRelu}, {});
  append(source::Pool{source::Pool::Function::kMax, {.layout = source::Layout::kChannelsFirst}, {2}}, {});
  main.outputs = {last};
  const auto graph = std::make_shared<source::Graph>();
  graph->subgraphs.add(std::move(main));
  source::analyse(*graph);
  return graph;
}

TEST(ChannelsFirst, IsTransposedOnlyAtTheEnds) {
  const SharedModel model = source::lower_graph(channels_first_network(true), Target::kInternal).model;
  EXPECT_EQ(std::ranges::count(model->operations, OperationCode::kTranspose, &Operation::code), 2);
  const cpu::Tensor x = cpu::Tensor::from_numbers({OperandCode::kTensorFloat32, {1, 2, 3}}, counting(6, 1));
  EXPECT_THAT(cpu::evaluate(model, {&x, 1})->front().numbers(), ElementsAre(6, 8, 9, 10));
}

TEST(MissingWeights, LeaveShapesAndWorkKnown) {
  const source::SharedGraph graph = channels_first_network(false);
  EXPECT_EQ(graph->main().nodes.front().work.multiply_adds, 3 * 8);
  EXPECT_THAT(graph->main().tensors[graph->main().outputs[0]].shape, ElementsAre(1, 2, 2));
  EXPECT_THAT(source::lower_graph(graph, Target::kInternal).custom_operators, testing::SizeIs(1));
}

}  // namespace
}  // namespace nnemu::test
