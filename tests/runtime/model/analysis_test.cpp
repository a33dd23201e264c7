#include "runtime/operations/analysis.h"

#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

using ::testing::Eq;
using ::testing::FieldsAre;
using ::testing::Optional;

TEST(StaticLoads, InferShapesThatTheModelLeavesUnknown) {
  ModelBuilder builder;
  for (const OperandType& type : {OperandType{kF32, {8}}, {kF32, {8}}, {kF32}, {kF32, {0}}}) {
    ASSERT_TRUE(accepted(builder.add_operand(type)));
  }
  ASSERT_TRUE(accepted(builder.set_value(OperandIndex{1}, Constant::of(std::vector<float>(8)))));
  ASSERT_TRUE(accepted(builder.add_operation(OperationCode::kMaximum, operands({0, 1}), operands({2}))));
  ASSERT_TRUE(accepted(builder.add_operation(OperationCode::kRelu, operands({2}), operands({3}))));
  ASSERT_TRUE(accepted(builder.identify_inputs_and_outputs(operands({0}), operands({3}))));
  EXPECT_THAT(ops::static_loads(**builder.finish()),
              ElementsAre(Optional(FieldsAre(8, 64, 32)), Optional(FieldsAre(8, 64, 0))));
}

TEST(StaticLoads, AreUnknownAfterARunTimeParameterUntilAShapeIsDeclared) {
  Graph graph;
  const OperandIndex reshaped =
      graph.add(OperationCode::kReshape, {graph.input({kF32, {6}}), graph.input({kI32, {2}})});
  const OperandIndex declared = graph.add(OperationCode::kRelu, {reshaped}, {OperandType{kF32, {2, 3}}});
  const OperandIndex last = graph.add(OperationCode::kCustom, {declared}, {OperandType{kF32, {5}}});
  EXPECT_THAT(ops::static_loads(**graph.finish({last})),
              ElementsAre(Eq(std::nullopt), Eq(std::nullopt), Optional(FieldsAre(5, 44, 0))));
}

Status infer_one(OperationCode code, const std::vector<OperandView>& inputs) {
  const OperandType output{kF32};
  return ops::infer_outputs({code, inputs, {&output, 1}}).status();
}

TEST(InferOutputs, RejectsUnusableInputsWithTheOperationsOwnCode) {
  const OperandType empty{kF32, {0}};
  EXPECT_TRUE(accepted(infer_one(OperationCode::kRelu, {{&empty}})));
  EXPECT_TRUE(rejected(infer_one(OperationCode::kRelu, {{.type = &empty, .omitted = true}}), "omitted",
                       ResultCode::kOpFailed));
  EXPECT_TRUE(rejected(infer_one(OperationCode::kMaximum, {{&empty}, {&empty}}), "must not be empty"));
}

TEST(InferOutputs, AppliesRankAndSizeLimitsToExactShapes) {
  const OperandType deep{kF32, {1, 1, 1, 1, 1}};
  const OperandType row{kF32, {1, 1U << 15}};
  const OperandType column{kF32, {1U << 15, 1}};
  EXPECT_TRUE(rejected(infer_one(OperationCode::kRelu, {{&deep}}), "at most 4", ResultCode::kOpFailed));
  EXPECT_TRUE(
      rejected(infer_one(OperationCode::kMaximum, {{&row}, {&column}}), "4 GiB", ResultCode::kOpFailed));
}

}  // namespace
}  // namespace nnemu::test
