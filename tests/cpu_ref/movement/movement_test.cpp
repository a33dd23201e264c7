#include <gmock/gmock.h>

#include <gtest/gtest.h>

#include <limits>

#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

constexpr double kInt32Max = std::numeric_limits<std::int32_t>::max();
constexpr double kInt32Min = std::numeric_limits<std::int32_t>::min();

const OperandType kFloats;

cpu::Tensor matrix() { return f32({2, 3}, {1, 2, 3, 4, 5, 6}); }
cpu::Tensor image() { return f32({1, 2, 2, 1}, {1, 2, 3, 4}); }
Argument widths(const Numbers& numbers) { return constant(i32({2, 2}, numbers)); }

TEST(Movement, ComputesItsSamples) { expect_all_compute(add_movement_samples); }

TEST(Movement, SlicesWithExtremeBoundsAndStrides) {
  EXPECT_TRUE(computes({"",
                        kStridedSlice,
                        {matrix(), ints({kInt32Min, kInt32Max}), ints({kInt32Max, kInt32Min}),
                         ints({kInt32Max, kInt32Min}), 0, 0, 0},
                        {f32({1, 1}, {3})}}));
}

TEST(Movement, PadsRowsWithNarrowAndWideBorders) {
  for (const std::uint32_t width : {1, 8, 32, 33}) {
    Numbers expected;
    for (const double value : {1, 2, 3}) {
      expected.push_back(value);
      expected.insert(expected.end(), width, 0.1);
    }
    EXPECT_TRUE(computes({"",
                          kPadV2,
                          {f32({3, 1}, {1, 2, 3}), widths({0, 0, 0, 1.0 * width}), 0.1},
                          {f32({3, 1 + width}, expected)}}));
  }
}

TEST(Movement, SqueezesEveryOneIfNoAxesAreGiven) {
  Graph graph;
  const OperandIndex input = graph.input(image().type);
  const OperandIndex axes =
      graph.constant({OperandCode::kTensorInt32, {0}}, std::shared_ptr<const Constant>());
  const auto model = graph.finish({graph.add(kSqueeze, {input, axes})});
  ASSERT_TRUE(model.ok()) << model.status().message();
  EXPECT_TRUE(matches(cpu::evaluate(*model, std::vector{image()})->at(0), f32({2, 2}, {1, 2, 3, 4})));
}

TEST(Movement, PassesEmptyTensorsOn) {
  Graph graph;
  using List = std::vector<std::int32_t>;
  const OperandIndex input = graph.input(matrix().type);
  const OperandIndex empty = graph.add(kSlice, {input, List{0, 3}, List{2, 0}});
  const auto model = graph.finish(
      {graph.add(kTranspose, {empty, List{1, 0}}), graph.add(kConcatenation, {empty, input, empty, 1})});
  ASSERT_TRUE(model.ok()) << model.status().message();
  const auto outputs = cpu::evaluate(*model, std::vector{matrix()});
  ASSERT_TRUE(outputs.ok()) << outputs.status().message();
  EXPECT_EQ(outputs->at(0).type.dimensions, (Dimensions{0, 2}));
  EXPECT_TRUE(matches(outputs->at(1), matrix()));
}

TEST(Movement, RejectsIndicesOutOfRange) {
  EXPECT_TRUE(fails(kGather, {matrix(), 1, i32({2}, {0, 3})}, {kFloats}, "indices[1] is 3"));
  EXPECT_TRUE(fails(kGather, {matrix(), 0, i32({1}, {-1})}, {kFloats}, "indices[0] is -1"));
  EXPECT_TRUE(fails(kEmbeddingLookup, {i32({1}, {2}), matrix()}, {kFloats}, "ids[0] is 2"));
  EXPECT_TRUE(fails(kSlice, {matrix(), ints({1, 0}), ints({kInt32Max, 1})}, {kFloats}, "do not fit axis 0"));
  EXPECT_TRUE(fails(kSlice, {matrix(), ints({0, 4}), ints({1, -1})}, {kFloats}, "do not fit axis 1"));
  EXPECT_TRUE(fails(kTranspose, {matrix(), ints({0, 0})}, {kFloats}, "permutation lacks 1"));
  EXPECT_TRUE(fails(kReverse, {matrix(), ints({-1})}, {kFloats}, "no negative axis"));
}

TEST(Movement, RejectsSizesThatDoNotFit) {
  EXPECT_TRUE(fails(kReshape, {matrix(), ints({4, -1})}, {kFloats}, "do not fill"));
  EXPECT_TRUE(fails(kReshape, {matrix(), ints({-1, -1})}, {kFloats}, "a single -1"));
  EXPECT_TRUE(fails(kSqueeze, {matrix(), ints({0})}, {kFloats}, "only a size of 1"));
  EXPECT_TRUE(
      fails(kConcatenation, {matrix(), f32({1, 1}, {0}), 0}, {kFloats}, "may differ only along axis 0"));
  EXPECT_TRUE(fails(kPack, {0, matrix(), f32({1, 1}, {0})}, {kFloats}, "it must be [2, 3]"));
  EXPECT_TRUE(fails(kSplit, {matrix(), 1, 2}, {kFloats, kFloats}, "do not divide"));
  EXPECT_TRUE(fails(kSplit, {matrix(), 1, 3}, {kFloats}, "parts is 3"));
  EXPECT_TRUE(fails(kStridedSlice, {matrix(), ints({0, 0}), ints({1, 1}), ints({1, 0}), 0, 0, 0}, {kFloats},
                    "stride"));
  EXPECT_TRUE(fails(kStridedSlice, {matrix(), ints({-1, 0}), ints({0, 1}), ints({1, 1}), 0, 0, 1}, {kFloats},
                    "shrink_mask"));
  EXPECT_TRUE(fails(kMirrorPad, {matrix(), widths({2, 0, 0, 0}), 0}, {kFloats}, "can be mirrored"));
  EXPECT_TRUE(fails(kChannelShuffle, {matrix(), 0, 1}, {kFloats}, "groups is 0"));
  EXPECT_TRUE(fails(kSpaceToDepth, {image(), 3}, {kFloats}, "whole number of blocks"));
}

TEST(Movement, RejectsInvalidOperandsThatAndroidDoesNotCheck) {
  EXPECT_TRUE(fails(kTile, {matrix(), ints({2})}, {kFloats}, "multiples has shape [1]"));
  EXPECT_TRUE(fails(kTile, {matrix(), ints({-1, 1})}, {kFloats}, "negative"));
  EXPECT_TRUE(fails(kBatchToSpaceNd, {image(), ints({0, 1})}, {kFloats}, "above 0"));
  EXPECT_TRUE(fails(kSpaceToBatchNd, {image(), ints({1, 1}), widths({-1, 0, 0, 0})}, {kFloats}, "negative"));
}

TEST(Movement, RejectsARankThatDoublesAtEveryStep) {
  Graph graph;
  OperandIndex x = graph.input({OperandCode::kTensorInt32, {1, 1}});
  for (int step = 0; step < 40; ++step) x = graph.add(kGather, {x, 0, x});
  EXPECT_THAT(graph.status().message(), ::testing::HasSubstr("would have rank 65"));
}

TEST(Movement, KeepsAnyRankThatTheModelDeclares) {
  const cpu::Tensor deep = f32(Dimensions(100, 1), {3});
  EXPECT_TRUE(matches(run(kTile, {deep, ints(Numbers(100, 1))}, {deep.type})->front(), deep));
}

TEST(Movement, RejectsSizesThatOverflow) {
  EXPECT_TRUE(fails(kReshape, {matrix(), ints({65536, 65536, 65536, 65536, -1})}, {kFloats}, "do not fill"));
  EXPECT_TRUE(fails(kTile, {matrix(), ints({1, kInt32Max})}, {kFloats}, "too large"));
  EXPECT_TRUE(fails(kPad, {matrix(), widths({0, 0, kInt32Max, kInt32Max})}, {kFloats}, "4294967297"));
  EXPECT_TRUE(fails(kDepthToSpace, {image(), 65536}, {kFloats}, "whole number of blocks"));
  EXPECT_TRUE(fails(kFill, {i32({3}, {kInt32Max, kInt32Max, kInt32Max}), 1.0}, {kFloats}, "4 GiB"));
}

}  // namespace
}  // namespace nnemu::test
