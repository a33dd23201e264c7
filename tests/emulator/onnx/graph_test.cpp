// How the nodes of a file become a source graph, and what that is lowered to.

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "emulator/models/lowering/lower.h"
#include "tests/emulator/onnx/onnx_model.h"

namespace nnemu::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

std::vector<std::pair<std::uint32_t, std::string>> numbered_nodes(const source::SharedGraph& graph) {
  std::vector<std::pair<std::uint32_t, std::string>> nodes;
  for (const source::Node& node : graph->main().nodes) nodes.emplace_back(node.number, node.operator_name);
  return nodes;
}

Dimensions first_output_shape(const OnnxModel& model) {
  const source::SharedGraph graph = model.read();
  return graph->main().tensors[graph->main().outputs.front()].shape;
}

TEST(OnnxGraph, NodesKeepTheirNumbersWhenSortedAndWhenConstantsAreRemoved) {
  const OnnxModel model("13 | x:float[2]=1,-3 | y=Add(r,c) c=Constant<value_floats=[10.0,20.0]>() r=Relu(x)");
  EXPECT_THAT(numbered_nodes(model.read()), ElementsAre(Pair(2, "Relu"), Pair(0, "Add")));
  EXPECT_THAT(model.run(), ElementsAre(is_onnx_array("float32[2]=11,20")));
}

TEST(OnnxGraph, WrongLinksAreRefused) {
  EXPECT_THAT(OnnxModel("13 | x:float[2] | y=Add(x,a) a=Relu(y)").refusal(), HasSubstr("cycle"));
  EXPECT_THAT(OnnxModel("13 | x:float[2] | y=Add(x,absent)").refusal(), HasSubstr("'absent'"));
  EXPECT_THAT(OnnxModel("13 | x:float[2] | y=Relu(x) y=Neg(x)").refusal(), HasSubstr("operator 1"));
  EXPECT_THAT(OnnxModel("13 | x:float[2] z:float[3] | y=Add(x,z)").refusal(), HasSubstr("operator 0"));
  EXPECT_THAT(OnnxModel("13 | x:float[2] | y=Concat<axis=\"first\">(x,x)").refusal(), HasSubstr("`axis`"));
}

TEST(OnnxGraph, ShapesThatNodesComputeAreKnownBeforeItRuns) {
  const OnnxModel model(
      "13 | x:float[2,3,4] I:int64[1]=0 L:int64[1]=-1 | s=Shape(x) n=Gather(s,I) t=Concat<axis=0>(n,L) "
      "y=Reshape(x,t)");
  EXPECT_EQ(first_output_shape(model), (Dimensions{2, 12}));
  EXPECT_THAT(operation_names(model.lower()), testing::SizeIs(1));
}

TEST(OnnxGraph, ABranchThatIsNotTakenNeedNotFitTheShapes) {
  const OnnxModel model(
      "13 | x:float[2]=1,2 T:int64[]=2 A:int64[1]=0 | n=Size(x) c=Equal(n,T) "
      "y=If(c)<then_branch=a()=>(float[2] p){p=Neg(x)},else_branch=b()=>(float q){q=Squeeze(x,A)}>");
  EXPECT_THAT(model.run(), ElementsAre(is_onnx_array("float32[2]=-1,-2")));
}

TEST(OnnxGraph, ABranchThatDoesNotFitFailsOnlyWhenItIsTaken) {
  const std::string rest =
      " x:float[2]=1,2 z:float[3] | y=If(c)<then_branch=a()=>(float[2] "
      "p){p=Neg(x)},else_branch=b()=>(float[2] q){q=Add(x,z)}>";
  EXPECT_THAT(OnnxModel("13 | c:bool[]=1" + rest).run(), ElementsAre(is_onnx_array("float32[2]=-1,-2")));
  EXPECT_THROW(OnnxModel("13 | c:bool[]=0" + rest).run(), std::runtime_error);
}

TEST(OnnxGraph, AnEmptyResultHasOneElementWhenItIsOnlyTimed) {
  const OnnxModel model("13 | x:float[2,4] B:int64[1]=0 | y=Slice(x,B,B)");
  const SharedModel lowered = model.lower(source::Target::kTimingOnly).model;
  EXPECT_EQ(lowered->operands[lowered->outputs.front()].type.dimensions, Dimensions{1});
}

TEST(OnnxGraph, NodesThatShareWeightsShareTheirTransposedForm) {
  const OnnxModel model("13 | x:float[1,9] W:float[9,9] | a=MatMul(x,W) b=MatMul(a,W) y=MatMul(b,W)");
  const auto is_matrix = [](const Operand& operand) { return operand.type.elements() == 81; };
  EXPECT_EQ(std::ranges::count_if(model.lower().model->operands, is_matrix), 1);
}

TEST(OnnxGraph, DifferentFormsOfOneConstantStayApart) {
  const OnnxModel model(
      "13 | x:float[1]=0 W:float[2]=1,2 A:float[]=3 B:float[]=5 | a=Mul(W,A) b=Mul(W,B) c=Add(W,B) "
      "y0=Add(x,a) y1=Add(x,b) y2=Add(x,c)");
  EXPECT_THAT(model.run(), ElementsAre(is_onnx_array("float32[2]=3,6"), is_onnx_array("float32[2]=5,10"),
                                       is_onnx_array("float32[2]=6,7")));
}

TEST(OnnxGraph, ALoopThatNeverEndsIsNotFollowedForEver) {
  const OnnxModel model(
      "13 | x:float[1] | y=Loop(,,x)<body=b(int64 i,bool c,float[1] s)=>(bool d,float[1] t){d=Identity(c) "
      "t=Neg(s)}>");
  EXPECT_THAT(model.lower().custom_operators, ElementsAre(HasSubstr("4096")));
}

TEST(OnnxGraph, AnUnknownOperatorTakesTheDeclaredShapeAndHasNoCost) {
  OnnxModel model("13 | x:float[2,3] | t=acme.Decode(x) y=Neg(t)");
  model.open_dimension(0, 0, "n");
  model.options().input_shapes["x"] = {5, 3};
  ::onnx::ValueInfoProto& declared = *model.proto().mutable_graph()->add_value_info();
  declared = model.proto().graph().input(0);
  declared.set_name("t");
  declared.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(1)->set_dim_value(7);
  const LoadedModel loaded = model.lower();
  const source::Node& node = loaded.graph->main().nodes[source::NodeIndex{0}];
  EXPECT_TRUE(node.is_custom);
  EXPECT_FALSE(node.work.is_known());
  EXPECT_EQ(loaded.custom_operators.size(), 1);
  EXPECT_EQ(first_output_shape(model), (Dimensions{5, 7}));
}

TEST(OnnxGraph, OpsetsBeforeSevenAreReadOnlyWhereTheyMeanTheSame) {
  EXPECT_THAT(OnnxModel("6 | x:float[2]=-1,1 | y=Relu(x)").run(),
              ElementsAre(is_onnx_array("float32[2]=0,1")));
  EXPECT_THAT(OnnxModel("6 | x:float[2,2] S:float[2] | y=PRelu(x,S)").refusal(), HasSubstr("opset 6"));
}

constexpr std::string_view kFunctions =
    R"(| <domain:"local",opset_import:["":13]> Leak<slope>(a)=>(b){b=LeakyRelu<alpha:float=@slope>(a)})"
    R"(| <domain:"local",opset_import:["":13]> Twice<slope>(a,top)=>(b){t=local.Leak<slope:float=@slope>(a) u=Add(t,t) b=Min(u,top)})";

TEST(OnnxFunctions, BecomeTheirNodes) {
  const OnnxModel model(
      "13 | x:float[2]=-4,4 T:float[]=5 | y0=local.Twice<slope=0.5>(x,T) y1=local.Leak(x) " +
      std::string(kFunctions));
  EXPECT_THAT(numbered_nodes(model.read()),
              ElementsAre(Pair(3, "LeakyRelu"), Pair(4, "Add"), Pair(5, "Min"), Pair(6, "LeakyRelu")));
  EXPECT_THAT(model.run(),
              ElementsAre(is_onnx_array("float32[2]=-4,5"), is_onnx_array("float32[2]=-0.04,4")));
}

// Adds a field that the installed schema may be too old to name.
void add_field(google::protobuf::MessageLite& message, int number, const std::string& bytes) {
  constexpr int kLengthDelimited = 2;
  ASSERT_TRUE(message.MergeFromString(
      std::string{static_cast<char>(number << 3 | kLengthDelimited), static_cast<char>(bytes.size())} +
      bytes));
}

TEST(OnnxFunctions, HaveDefaultsAndOverloads) {
  OnnxModel model(
      R"(13 | x:float[1]=-4 | y0=local.F(x) y1=local.F(x) | <domain:"local"> F(a)=>(b){b=LeakyRelu<alpha:float=@slope>(a)})"
      R"(| <domain:"local"> F(a)=>(b){b=Abs(a)})");
  ::onnx::AttributeProto slope;
  slope.set_name("slope");
  slope.set_type(::onnx::AttributeProto::FLOAT);
  slope.set_f(0.25);
  add_field(*model.proto().mutable_functions(0), 11, slope.SerializeAsString());
  add_field(*model.proto().mutable_functions(1), 13, "second");
  add_field(*model.proto().mutable_graph()->mutable_node(1), 8, "second");
  EXPECT_THAT(model.run(), ElementsAre(is_onnx_array("float32[1]=-1"), is_onnx_array("float32[1]=4")));
}

TEST(OnnxFunctions, ThatCallThemselvesAreRefused) {
  EXPECT_THAT(
      OnnxModel(R"(13 | x:float[1] | y=local.F(x) | <domain:"local"> F(a)=>(b){b=local.F(a)})").refusal(),
      HasSubstr("16"));
}

TEST(OnnxLayout, IsChangedOnlyAtTheEndsOfAConvolutionalNetwork) {
  const OnnxModel model(
      "13 | x:float[1,3,4,4] W:float[3,3,1,1] C:float[3]+ L:float[]=0 H:float[]=6 P:int64[8]=0,0,1,1,0,0,1,1 "
      "S:float[4]=1,1,2,2 "
      "V:float[2,6,3,3] B:int64[1]=1 E:int64[1]=9 A:int64[1]=2 | "
      "a=Conv(x,W) b=BatchNormalization(a,C,C,C,C) c=Clip(b,L,H) d=Add(c,a) e=HardSigmoid(d) f=Mul(d,e) "
      "g=Pad(f,P) "
      "h=MaxPool<kernel_shape=[2,2],strides=[2,2]>(g) i=Resize(h,,S) j=Concat<axis=1>(i,g) k=Slice(j,B,E,A) "
      "l=Relu(k) y=Conv(l,V)");
  const LoadedModel loaded = model.lower();
  EXPECT_EQ(loaded.graph->main().nodes.size(), 13);
  const std::vector<std::string_view> names = operation_names(loaded);
  EXPECT_EQ(std::ranges::count_if(names, [](std::string_view name) { return name.ends_with("TRANSPOSE"); }),
            2)
      << testing::PrintToString(names);
}

// Two quantised convolutions. The first has int8 weights with a scale for each channel and ends in a Relu.
// The second has weights that are quantised inside the model.
constexpr std::string_view kQdqInputs =
    "13 | x:float[1,2,3,3] S:float[]=0.02 Z:uint8[]=128 W:int8[2,2,2,2] T:float[2]=0.05,0.025 "
    "B:int32[2]=100,-50 U:float[2]=0.001,0.0005 "
    "F:float[2,2,1,1] R:float[]=0.011 O:int8[]=0 | q=QuantizeLinear(x,S,Z) d=DequantizeLinear(q,S,Z) "
    "w=DequantizeLinear<axis=0>(W,T) "
    "b=DequantizeLinear<axis=0>(B,U) g=QuantizeLinear(F,R,O) f=DequantizeLinear(g,R,O) ";
constexpr std::string_view kQdqGroups =
    "c=Conv(d,w,b) r=Relu(c) p=QuantizeLinear(r,S,Z) e=DequantizeLinear(p,S,Z) k=Conv(e,f) "
    "y0=QuantizeLinear(k,S,Z) ";
// An Identity keeps a node from heading a group.
constexpr std::string_view kQdqInFloat =
    "c=Conv(d,w,b) i=Identity(c) r=Relu(i) p=QuantizeLinear(r,S,Z) e=DequantizeLinear(p,S,Z) k=Conv(e,f) "
    "j=Identity(k) y0=QuantizeLinear(j,S,Z) ";

std::vector<OperandCode> convolution_types(const LoadedModel& loaded) {
  std::vector<OperandCode> types;
  for (const Operation& operation : loaded.model->operations) {
    if (operation.code == OperationCode::kConv2D)
      types.push_back(loaded.model->operands[operation.inputs.front()].type.code);
  }
  return types;
}

TEST(OnnxQuantization, QdqGroupsRunOnIntegersAndKeepTheirNodes) {
  const OnnxModel grouped(std::string(kQdqInputs) + std::string(kQdqGroups));
  const OnnxModel in_float(std::string(kQdqInputs) + std::string(kQdqInFloat));
  const LoadedModel loaded = grouped.lower();
  EXPECT_EQ(loaded.graph->main().nodes.size(), 12);
  EXPECT_THAT(convolution_types(loaded),
              ElementsAre(OperandCode::kTensorQuant8Asymm, OperandCode::kTensorQuant8Asymm));
  EXPECT_THAT(convolution_types(in_float.lower()),
              ElementsAre(OperandCode::kTensorFloat32, OperandCode::kTensorFloat32));
  EXPECT_THAT(grouped.run().front().numbers,
              testing::Pointwise(testing::DoubleNear(1), in_float.run().front().numbers));
  const std::vector<std::string_view> names = operation_names(loaded);
  EXPECT_EQ(std::ranges::count_if(names, [](std::string_view name) { return name.ends_with("TRANSPOSE"); }),
            2)
      << testing::PrintToString(names);

  const source::Work& work = loaded.graph->main().nodes[source::NodeIndex{6}].work;
  EXPECT_EQ(work.bytes_read, 18);
  EXPECT_EQ(work.weight_bytes, 16 + 2 * 4);
  EXPECT_EQ(loaded.graph->main().nodes[source::NodeIndex{1}].work.kind, source::WorkClass::kNone);
}

TEST(OnnxQuantization, ADequantizedTensorMayFeedBothGroupsAndFloatNodes) {
  const OnnxModel grouped(std::string(kQdqInputs) + std::string(kQdqGroups) + "y1=Neg(d) y2=Neg(w)");
  const OnnxModel in_float(std::string(kQdqInputs) + std::string(kQdqInFloat) + "y1=Neg(d) y2=Neg(w)");
  EXPECT_THAT(convolution_types(grouped.lower()), Not(Contains(OperandCode::kTensorFloat32)));
  EXPECT_EQ(grouped.run()[1].numbers, in_float.run()[1].numbers);
  EXPECT_EQ(grouped.run()[2].numbers, in_float.run()[2].numbers);
}

TEST(OnnxQuantization, ABiasWithAScaleOfItsOwnIsComputedInFloat) {
  const OnnxModel model(
      "13 | x:int8[1,1,1,1]=2 S:float[]=0.5 W:int8[1,1,1,1]=4 B:int32[1]=3 Z:int8[]=0 | "
      "d=DequantizeLinear(x,S) "
      "w=DequantizeLinear(W,S) b=DequantizeLinear(B,S) c=Conv(d,w,b) y=QuantizeLinear(c,S,Z)");
  EXPECT_THAT(model.run(), ElementsAre(is_onnx_array("int8[1,1,1,1]=7")));
}

TEST(OnnxQuantization, AQuantizedOperatorIsOneNodeOnTheIntegerKernel) {
  const LoadedModel loaded =
      OnnxModel(
          "13 | x:uint8[1,2,3,3] S:float[]=0.02 Z:uint8[]=120 W:int8[2,2,2,2] O:int8[]=0 B:int32[2] | "
          "y=QLinearConv(x,S,Z,W,S,O,S,Z,B)")
          .lower();
  EXPECT_THAT(numbered_nodes(loaded.graph), ElementsAre(Pair(0, "QLinearConv")));
  EXPECT_THAT(convolution_types(loaded), ElementsAre(OperandCode::kTensorQuant8Asymm));
  const source::Work& work = loaded.graph->main().nodes[source::NodeIndex{0}].work;
  EXPECT_EQ(work.kind, source::WorkClass::kConvolution);
  EXPECT_EQ(work.multiply_adds, 4 * 16);
}

TEST(OnnxInputShapes, ABatchIsOneUnlessItIsGiven) {
  OnnxModel model("13 | x:float[2,3] state:float[4,2,3] | y=Add(x,state)");
  model.open_dimension(0, 0, "n");
  model.open_dimension(1, 1, "n");
  EXPECT_EQ(first_output_shape(model), (Dimensions{4, 1, 3}));
  model.options().input_shapes["0"] = {6, 3};
  EXPECT_EQ(first_output_shape(model), (Dimensions{4, 6, 3}));
}

TEST(OnnxInputShapes, OtherOpenDimensionsMustBeGiven) {
  OnnxModel model("13 | image:float[1,3,2] | y=Relu(image)");
  model.open_dimension(0, 2, "width");
  EXPECT_THAT(model.refusal(), HasSubstr("input_shapes: {'image': [1, 3, width]}"));
  model.options().input_shapes["image"] = {1, 3, 9};
  EXPECT_EQ(first_output_shape(model), (Dimensions{1, 3, 9}));
}

TEST(OnnxInputShapes, MustFitTheFile) {
  OnnxModel model("13 | x:float[1,3] | y=Relu(x)");
  model.options().input_shapes = {{"x", {1, 4}}};
  EXPECT_THAT(model.refusal(), HasSubstr("[1, 3]"));
  model.options().input_shapes = {{"z", {1, 3}}};
  EXPECT_THAT(model.refusal(), HasSubstr("'z'"));
  model.options().input_shapes = {{"x", {1, 3}}, {"0", {1, 3}}};
  EXPECT_THAT(model.refusal(), HasSubstr("twice"));
}

}  // namespace
}  // namespace nnemu::test
