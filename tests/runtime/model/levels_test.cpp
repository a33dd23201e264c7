#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

using Inputs = std::vector<Graph::Input>;

// Builds an operation on an image followed by `rest`. Returns its input count and feature level after
// finishing.
std::pair<std::size_t, int> finished_form(OperationCode code, const OperandType& image, const Inputs& rest) {
  Graph graph;
  Inputs inputs = {graph.input(image)};
  if (code == OperationCode::kConv2D)
    inputs.insert(inputs.end(), {graph.input({kF32, {2, 1, 1, 2}}), graph.input({kF32, {2}})});
  inputs.insert(inputs.end(), rest.begin(), rest.end());
  const SharedModel model = *graph.finish({graph.add(code, inputs)});
  return {first_operation(model).inputs.size(), static_cast<int>(first_operation(model).level)};
}

const OperandType kImage{kF32, {1, 2, 2, 2}};

TEST(Level, FollowsTheMainTypeAndTheRank) {
  const auto relu = [](const OperandType& type) {
    return finished_form(OperationCode::kRelu, type, {}).second;
  };
  EXPECT_EQ(relu({kF32, {1}}), 1);
  EXPECT_EQ(relu({kF32}), 3);
  EXPECT_EQ(relu({kF16, {1}}), 3);
  EXPECT_EQ(relu({kQS, {1}, 1}), 4);
}

TEST(TrailingArguments, AreDroppedFromTheEndWhileTheyHoldDefaults) {
  const auto resize = [](const Inputs& rest) {
    return finished_form(OperationCode::kResizeBilinear, kImage, rest);
  };
  using ::testing::Pair;
  EXPECT_THAT(resize({4, 4, false, false, false}), Pair(3, 1));
  EXPECT_THAT(resize({4, 4, true, false, false}), Pair(4, 3));
  EXPECT_THAT(resize({4, 4, false, false, true}), Pair(6, 4));
  EXPECT_THAT(finished_form(OperationCode::kSoftmax, kImage, {1.0, -1}), Pair(2, 1));
  EXPECT_THAT(finished_form(OperationCode::kSoftmax, kImage, {1.0, 3}), Pair(3, 3));
}

TEST(TrailingArguments, TheTwoDilationsGoTogether) {
  const auto conv = [](const Inputs& rest) {
    return finished_form(OperationCode::kConv2D, kImage, rest).first;
  };
  EXPECT_EQ(conv({1, 1, 1, 0, false, 1, 1}), 7);
  EXPECT_EQ(conv({1, 1, 1, 0, true, 1, 1}), 8);
  EXPECT_EQ(conv({1, 1, 1, 0, false, 2, 1}), 10);
  EXPECT_EQ(conv({0, 0, 0, 0, 1, 1, 0, false, 1, 1}), 10);
  EXPECT_EQ(conv({0, 0, 0, 0, 1, 1, 1}), 10);
}

TEST(TrailingArguments, OneInMemoryIsKept) {
  ModelBuilder builder = builder_with(2);
  const OperandIndex axis = *builder.add_operand({OperandCode::kInt32});
  ASSERT_TRUE(accepted(builder.set_value_from_memory(axis, Constant::of(std::vector{-1}), 4)));
  ASSERT_TRUE(
      accepted(builder.add_operation(OperationCode::kL2Normalization, operands({0, 2}), operands({1}))));
  ASSERT_TRUE(accepted(builder.identify_inputs_and_outputs(operands({0}), operands({1}))));
  EXPECT_EQ(first_operation(*builder.finish()).inputs.size(), 2);
}

}  // namespace
}  // namespace nnemu::test
