// Runs the cases of operators.txt, and checks the operators that ONNX Runtime cannot run on a CPU.

#include <algorithm>

#include "emulator/models/onnx/decoders/decoders.h"
#include "tests/emulator/onnx/onnx_model.h"

namespace nnemu::test {
namespace {

using source::Target;
using testing::ElementsAre;

void expect_recorded_outputs(Target target) {
  for (const RecordedCase& recorded : recorded_cases("operators.txt")) {
    SCOPED_TRACE(recorded.model);
    std::vector<testing::Matcher<const OnnxArray&>> outputs(recorded.lines.size());
    std::ranges::transform(recorded.lines, outputs.begin(), is_onnx_array);
    EXPECT_NO_THROW(EXPECT_THAT(OnnxModel(recorded.model).run(target), testing::ElementsAreArray(outputs)));
  }
}

TEST(OnnxOperators, GiveTheRecordedOutputs) { expect_recorded_outputs(Target::kInternal); }

TEST(OnnxOperators, GiveTheRecordedOutputsWhenLoweredForNnapi) { expect_recorded_outputs(Target::kNnapi); }

TEST(OnnxOperators, AllHaveAKnownCost) {
  for (const RecordedCase& recorded : recorded_cases("operators.txt")) {
    const source::SharedGraph graph = OnnxModel(recorded.model).read();
    for (const source::Node& node : graph->main().nodes)
      EXPECT_TRUE(node.work.is_known()) << node.operator_name;
  }
}

TEST(OnnxOperators, AllHaveATest) {
  const std::string tests = read_text(source_folder() / "tests/emulator/onnx/operators.txt") +
                            read_text(source_folder() / "tests/emulator/onnx/operators_test.cpp");
  for (const std::string_view decoded : source::onnx::decoder_names()) {
    if (decoded.starts_with("nnemu:")) continue;
    std::string call = "=" + std::string(decoded);
    std::ranges::replace(call, ':', '.');
    EXPECT_TRUE(tests.find(call + "(") != std::string::npos || tests.find(call + "<") != std::string::npos)
        << decoded;
  }
}

// Checks that a model's two outputs agree. The second is the same computation in standard operators.
void expect_equal_outputs(std::string_view model, double tolerance = 1e-5) {
  const std::vector<OnnxArray> outputs = OnnxModel(model).run();
  ASSERT_EQ(outputs.size(), 2);
  EXPECT_EQ(outputs[0].shape, outputs[1].shape);
  EXPECT_THAT(outputs[0].numbers, testing::Pointwise(testing::DoubleNear(tolerance), outputs[1].numbers));
}

TEST(OnnxOperators, FusedOperatorsOfDiffusionModelsEqualTheirParts) {
  expect_equal_outputs(
      "13 | x:float[1,2,3] B:float[3] s:float[1,2,3] | y0=com.microsoft.BiasAdd(x,B,s) t=Add(x,B) "
      "y1=Add(t,s)");
  expect_equal_outputs(
      "20 | x:float[1,2,4] B:float[4] | y0=com.microsoft.BiasSplitGelu(x,B) t=Add(x,B) a,b=Split<axis=2>(t) "
      "g=Gelu(b) y1=Mul(a,g)");
  expect_equal_outputs(
      "21 | x:float[1,2,3,4] G:float[4] B:float[4] | "
      "y0=com.microsoft.GroupNorm<groups=2,activation=1>(x,G,B) "
      "t=Transpose<perm=[0,3,1,2]>(x) n=GroupNormalization<num_groups=2>(t,G,B) s=Sigmoid(n) m=Mul(n,s) "
      "y1=Transpose<perm=[0,2,3,1]>(m)");
}

TEST(OnnxOperators, AFusedActivationKeepsTheDefaultOfAParameterThatIsLeftOut) {
  expect_equal_outputs(
      "13 | x:float[2,3] W:float[3,2] | "
      "y0=com.microsoft.FusedGemm<activation=\"HardSigmoid\",activation_beta=0.25>(x,W) "
      "g=Gemm(x,W) y1=HardSigmoid<beta=0.25>(g)");
}

TEST(OnnxOperators, QuantizedMeanAndLstmEqualTheirParts) {
  expect_equal_outputs(
      "13 | x:uint8[2,3] S:float[]=0.1 Z:uint8[]=9 | "
      "y0=com.microsoft.QLinearReduceMean<axes=[1],keepdims=0>(x,S,Z,S,Z) "
      "d=DequantizeLinear(x,S,Z) m=ReduceMean<axes=[1],keepdims=0>(d) i=Identity(m) "
      "y1=QuantizeLinear(i,S,Z)");
  expect_equal_outputs(
      "14 | x:float[3,1,2] W:int8[1,2,8] R:int8[1,2,8] S:float[1]=0.1 Z:int8[1]=2 | "
      "y0=com.microsoft.DynamicQuantizeLSTM<hidden_size=2>(x,W,R,,,,,,S,Z,S,Z) w=DequantizeLinear(W,S,Z) "
      "r=DequantizeLinear(R,S,Z) "
      "a=Transpose<perm=[0,2,1]>(w) b=Transpose<perm=[0,2,1]>(r) y1=LSTM<hidden_size=2>(x,a,b)");
}

TEST(OnnxOperators, ABatchMajorLayerEqualsATransposedOne) {
  expect_equal_outputs(
      "14 | x:float[2,3,2] W:float[1,6,2] R:float[1,6,2] h:float[2,1,2] | all,y0=GRU<layout=1>(x,W,R,,,h) "
      "t=Transpose<perm=[1,0,2]>(x) s=Transpose<perm=[1,0,2]>(h) each,last=GRU(t,W,R,,,s) "
      "y1=Transpose<perm=[1,0,2]>(last)");
}

TEST(OnnxOperators, ArithmeticKeepsInfinities) {
  EXPECT_THAT(
      OnnxModel("14 | a:float[2]=1,-inf b:float[2]=0,2 | y0=Add(a,b) y1=Sub(b,a) y2=Mul(a,b) y3=Div(a,b)")
          .run(),
      ElementsAre(is_onnx_array("float32[2]=1,-inf"), is_onnx_array("float32[2]=-1,inf"),
                  is_onnx_array("float32[2]=0,-inf"), is_onnx_array("float32[2]=inf,-inf")));
}

TEST(OnnxOperators, RandomOnesAreTimedButGiveNoValues) {
  const OnnxModel model(
      "15 | x:float[2,3] | y0=RandomNormal<shape=[4]>() y1=RandomUniform<shape=[1,5]>() "
      "y2=RandomNormalLike(x) y3=RandomUniformLike(x) y4=Bernoulli(x)");
  const LoadedModel loaded = model.lower();
  EXPECT_EQ(loaded.custom_operators.size(), 5);
  std::vector<double> elements;
  for (const source::Node& node : loaded.graph->main().nodes) elements.push_back(node.work.elements);
  EXPECT_THAT(elements, ElementsAre(4, 5, 6, 6, 6));
}

TEST(OnnxOperators, AnUnknownAttributeIsNeverIgnored) {
  const LoadedModel loaded = OnnxModel("30 | x:float[2] | y=Relu<ceiling=1.0>(x)").lower();
  EXPECT_THAT(loaded.custom_operators, ElementsAre(testing::HasSubstr("ceiling")));
  EXPECT_TRUE(loaded.graph->main().nodes[source::NodeIndex{0}].work.is_known());
}

TEST(OnnxOperators, WorkFollowsFromShapes) {
  const auto multiply_adds = [](std::string_view model) {
    return OnnxModel(model).read()->main().nodes[source::NodeIndex{0}].work.multiply_adds;
  };
  EXPECT_EQ(multiply_adds("13 | x:float[1,4,5,5] W:float[6,2,3,3] | y=Conv<group=2>(x,W)"),
            6 * 3 * 3 * 2 * 3 * 3);
  EXPECT_EQ(multiply_adds("13 | a:float[3,2] W:float[5,3] | y=Gemm<transA=1,transB=1>(a,W)"), 2 * 3 * 5);
  EXPECT_EQ(multiply_adds("13 | a:float[7,2,3] b:float[7,3,5] | y=Einsum<equation=\"bij,bjk->bik\">(a,b)"),
            7 * 2 * 3 * 5);
  EXPECT_EQ(multiply_adds("14 | x:float[5,1,3] W:float[1,8,3] R:float[1,8,2] | y=LSTM(x,W,R)"),
            5 * 8 * (3 + 2));
  EXPECT_EQ(multiply_adds("23 | q:float[1,2,3,4] k:float[1,1,5,4] | y=Attention(q,k,k)"), 2 * 2 * 3 * 5 * 4);
  EXPECT_EQ(multiply_adds("17 | q:float[1,3,16] k:float[1,3,8] n:int32[1]=2 t:int32[]=3 | "
                          "y,a,b=com.microsoft.GroupQueryAttention<num_heads=2,kv_num_heads=1>(q,k,k,,,n,t)"),
            2 * 2 * 3 * 3 * 8);
  EXPECT_EQ(multiply_adds("13 | N:int64[]=1000000 x:float[2,2] | y=Loop(N,,x)<body=b(int64 i,bool "
                          "c,float[2,2] s)=>(bool d,float[2,2] t){d=Identity(c) t=MatMul(s,s)}>"),
            8e6);
}

}  // namespace
}  // namespace nnemu::test
