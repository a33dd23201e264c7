#include <gtest/gtest.h>

#include <map>
#include "runtime/operations/internal/indexing.h"
#include "runtime/operations/internal/movement.h"
#include "runtime/operations/internal/shapes.h"
#include "tests/cpu_ref/internal/runner.h"

namespace nnemu::test {
namespace {

using enum OperandCode;

const OperandType kIndices{kTensorInt64};

Tensor counting(const Dimensions& shape, OperandCode code = kTensorInt64) {
  return generate({code, shape}, [next = 0](const Position& /*at*/) mutable { return next++; });
}

TEST(InternalShapes, ReadAndChangeDimensions) {
  const Tensor input = counting({2, 1, 3});
  EXPECT_TRUE(gives(op::kShape, {f32({4, 0}, {})}, {list({4, 0})}));
  EXPECT_TRUE(gives(op::kShape, {input}, {i32({3}, {2, 1, 3})}));
  EXPECT_TRUE(gives(op::kReshape, {input, list({0, -1}), true}, {counting({2, 3})}));
  EXPECT_TRUE(gives(op::kReshape, {f32({0, 3}, {}), list({3, 0, 5})}, {f32({3, 0, 5}, {})}));
  EXPECT_TRUE(gives(op::kSqueeze, {input}, {counting({2, 3})}));
  EXPECT_TRUE(gives(op::kSqueeze, {counting({1, 1}), list({-1, 0})}, {counting({1})}));
  EXPECT_TRUE(gives(op::kUnsqueeze, {input, list({-1, 0})}, {counting({1, 2, 1, 3, 1})}));
  EXPECT_TRUE(gives(op::kBitcast, {f32({1}, {1})}, {tensor_of({kTensorUint8, {4}}, {0, 0, 128, 63})}));
  EXPECT_TRUE(gives(op::kBitcast, {tensor_of({kTensorUint8, {1}}, {255})}, {qs8({1}, 2, 3, {-1})}));
  for (const Numbers& shape : {Numbers{4, -1}, Numbers{-1, -1}, Numbers{0x1p32, 0x1p32}, Numbers{0, -1}})
    EXPECT_TRUE(fails(op::kReshape, {input, list(shape)}, {kIndices}));
  EXPECT_TRUE(fails(op::kSqueeze, {input, list({0})}, {kIndices}));
  EXPECT_TRUE(fails(op::kUnsqueeze, {input, list({1, 1})}, {kIndices}));
}

TEST(InternalTranspose, TakesAnyRankAndElementSize) {
  for (const OperandCode code : {kTensorUint8, kTensorInt16, kTensorFloat32, kTensorInt64}) {
    const Tensor input = counting({2, 1, 3, 2, 9, 9}, code);
    const Tensor expected = generate({code, {3, 2, 2, 1, 9, 9}}, [x = Reader(input)](const Position& at) {
      return x({at[1], at[3], at[0], at[2], at[5], at[4]});
    });
    EXPECT_TRUE(gives(op::kTranspose, {input, list({2, 0, 3, 1, 5, 4})}, {expected}));
  }
  EXPECT_TRUE(gives(op::kTranspose, {counting({2, 3})}, {i64({3, 2}, {0, 3, 1, 4, 2, 5})}));
}

TEST(InternalSlice, ClampsItsBounds) {
  const Tensor input = counting({5});
  const auto slice = [&](double start, double end, double step, const Numbers& expected) {
    return gives(op::kSlice, {input, list({start}), list({end}), kAbsent, list({step})}, {list(expected)});
  };
  EXPECT_TRUE(slice(1, kInf, 2, {1, 3}));
  EXPECT_TRUE(slice(kInf, -kInf, -2, {4, 2, 0}));
  EXPECT_TRUE(slice(-2, 0, -1, {3, 2, 1}));
  EXPECT_TRUE(slice(3, 1, 1, {}));
  EXPECT_TRUE(slice(9, 12, 1, {}));
  EXPECT_TRUE(slice(2, -kInf, -kInf, {2}));
  EXPECT_TRUE(
      gives(op::kSlice, {counting({2, 3}), list({1}), list({3}), list({-1})}, {i64({2, 2}, {1, 2, 4, 5})}));
  EXPECT_TRUE(fails(op::kSlice, {input, list({0}), list({1}), kAbsent, list({0})}, {kIndices}));
  EXPECT_TRUE(gives(op::kUpdateSlice, {counting({2, 3}), i64({1, 2}, {8, 9}), list({-4, 7})},
                    {i64({2, 3}, {0, 8, 9, 3, 4, 5})}));
}

TEST(InternalPad, EveryModeCanRepeatTheInputSeveralTimes) {
  using enum op::PadMode;
  const std::map<op::PadMode, Numbers> sources = {{kReflect, {1, 0, 1, 2, 1, 0, 1, 2, 1, 0}},
                                                  {kSymmetric, {1, 2, 2, 1, 0, 0, 1, 2, 2, 1}},
                                                  {kEdge, {0, 0, 0, 0, 0, 0, 1, 2, 2, 2}},
                                                  {kWrap, {1, 2, 0, 1, 2, 0, 1, 2, 0, 1}}};
  for (const auto& entry : sources) {
    const Tensor expected = generate({kTensorInt64, {10, 10}}, [&](const Position& at) {
      return 3 * entry.second[at[0]] + entry.second[at[1]];
    });
    EXPECT_TRUE(gives(op::kPad, {counting({3, 3}), list({5, 5, 2, 2}), entry.first}, {expected}))
        << op::parameter(entry.first);
  }
}

TEST(InternalPad, FillsCropsAndDilates) {
  constexpr auto kConstant = op::PadMode::kConstant;
  EXPECT_TRUE(gives(op::kPad, {counting({2, 3}), list({1, -1, 0, 1}), kConstant, list({9})},
                    {i64({3, 3}, {9, 9, 9, 1, 2, 9, 4, 5, 9})}));
  EXPECT_TRUE(gives(op::kPad, {list({1, 2, 3}), list({-1, 1}), kConstant, kAbsent, list({0}), list({2})},
                    {list({0, 2, 0, 3, 0})}));
  EXPECT_TRUE(gives(op::kPad, {list({1, 2}), list({-3, 3})}, {list({0, 0})}));
  EXPECT_TRUE(gives(op::kPad, {list({}), list({1, 0})}, {list({0})}));
  EXPECT_TRUE(gives(op::kPad, {qu8({1}, 1, 7, {1}), list({1, 0})}, {qu8({2}, 1, 7, {7, 1})}));
  EXPECT_TRUE(fails(op::kPad, {list({}), list({1, 0}), op::PadMode::kEdge}, {kIndices}));
  EXPECT_TRUE(fails(op::kPad, {list({1}), list({-2, 0})}, {kIndices}));
}

TEST(InternalMovement, JoinsSplitsAndRepeats) {
  const Tensor left = i64({2, 1}, {0, 3});
  const Tensor right = i64({2, 2}, {1, 2, 4, 5});
  const Tensor none = i64({2, 0}, {});
  EXPECT_TRUE(gives(op::kConcatenate, {-1, left, none, right}, {counting({2, 3})}));
  EXPECT_TRUE(gives(op::kSplit, {counting({2, 3}), 1, list({1, 0, -1})}, {left, none, right}));
  EXPECT_TRUE(gives(op::kSplit, {counting({5}), 0}, {list({0, 1}), list({2, 3}), list({4})}));
  EXPECT_TRUE(gives(op::kTile, {left, list({2, 2})}, {i64({4, 2}, {0, 0, 3, 3, 0, 0, 3, 3})}));
  EXPECT_TRUE(gives(op::kBroadcast, {left, list({2, 1, 2})}, {i64({2, 2, 2}, {0, 0, 3, 3, 0, 0, 3, 3})}));
  EXPECT_TRUE(gives(op::kBroadcast, {list({7}), list({20})}, {list(Numbers(20, 7))}));
  EXPECT_TRUE(gives(op::kTriangle, {counting({2, 3}), true, list({1})}, {i64({2, 3}, {0, 1, 2, 0, 0, 5})}));
  EXPECT_TRUE(gives(op::kTriangle, {counting({2, 3}), false}, {i64({2, 3}, {0, 0, 0, 3, 4, 0})}));
  EXPECT_TRUE(fails(op::kConcatenate, {0, left, right}, {kIndices}));
  EXPECT_TRUE(fails(op::kSplit, {counting({5}), 0, list({1, 1})}, {kIndices, kIndices}));
  EXPECT_TRUE(fails(op::kTile, {left, list({0x1p31, 1})}, {kIndices}));
}

TEST(InternalGather, ReadsAlongAnAxisByTuplesOrByElements) {
  const Tensor input = counting({2, 3});
  EXPECT_TRUE(gives(op::kGather, {input, i32({2, 1}, {-1, 0}), 1}, {i64({2, 2, 1}, {2, 0, 5, 3})}));
  EXPECT_TRUE(gives(op::kGather, {input, i64({2, 2}, {2, 2, 1, 0}), 1, 1}, {i64({2, 2}, {2, 2, 4, 3})}));
  EXPECT_TRUE(gives(op::kGatherNd, {input, i64({2, 2}, {1, -1, 0, 1})}, {list({5, 1})}));
  EXPECT_TRUE(gives(op::kGatherNd, {input, i64({1, 1}, {1})}, {i64({1, 3}, {3, 4, 5})}));
  EXPECT_TRUE(gives(op::kGatherNd, {input, i64({2, 1}, {2, 1}), 1}, {list({2, 4})}));
  EXPECT_TRUE(gives(op::kGatherElements, {input, i64({3, 2}, {1, 0, 0, -1, 1, 1}), 0},
                    {i64({3, 2}, {3, 1, 0, 4, 3, 4})}));
  EXPECT_TRUE(gives(op::kGatherElements, {input, i64({2, 1}, {2, 1}), 1}, {i64({2, 1}, {2, 4})}));
}

TEST(InternalScatter, AppliesUpdatesInOrder) {
  using enum op::ScatterMode;
  const std::map<op::ScatterMode, double> results = {
      {kReplace, 2}, {kAdd, 11}, {kMultiply, 40}, {kMinimum, 2}, {kMaximum, 5}};
  const Tensor input = i32({2}, {1, 4});
  for (const auto& [mode, result] : results) {
    EXPECT_TRUE(gives(op::kScatterNd, {input, i64({2, 1}, {1, -1}), i32({2}, {5, 2}), mode},
                      {i32({2}, {1, result})}));
    EXPECT_TRUE(gives(op::kScatterElements, {input, list({1, -1}), i32({2}, {5, 2}), 0, mode},
                      {i32({2}, {1, result})}));
  }
  EXPECT_TRUE(gives(op::kScatterNd,
                    {f32({2, 2}, {1, 1, 1, 1}), i32({2, 1}, {-1, 0}), f32({2, 2}, {1, 2, 3, 4}), kAdd, true},
                    {f32({2, 2}, {4, 5, 1, 1})}));
}

TEST(InternalIndexing, AnIndexOutOfRangeFailsTheRun) {
  const Tensor input = counting({3});
  for (const double index : {3.0, -4.0, kInf, -kInf}) {
    EXPECT_TRUE(fails(op::kGather, {input, list({index}), 0}, {kIndices}));
    EXPECT_TRUE(fails(op::kGatherNd, {input, list({index})}, {kIndices}));
    EXPECT_TRUE(fails(op::kGatherElements, {input, list({index}), 0}, {kIndices}));
    EXPECT_TRUE(fails(op::kScatterNd, {input, list({index}), list({1})}, {kIndices}));
    EXPECT_TRUE(fails(op::kScatterElements, {input, list({index}), list({1}), 0}, {kIndices}));
    EXPECT_TRUE(fails(op::kReverseSequence, {counting({1, 2}), list({index}), 1, 0}, {kIndices}));
  }
  EXPECT_TRUE(fails(op::kGather, {list({}), list({0}), 0}, {kIndices}));
}

TEST(InternalIndexing, MakesOneHotVectorsReversalsAndRanges) {
  const Tensor off = f32({1}, {5});
  const Tensor on = f32({1}, {9});
  EXPECT_TRUE(
      gives(op::kOneHot, {list({0, -1, 2}), list({2}), off, on, 0, true}, {f32({2, 3}, {9, 5, 5, 5, 9, 5})}));
  EXPECT_TRUE(
      gives(op::kOneHot, {list({1, -1}), list({2}), off, on, -1, false}, {f32({2, 2}, {5, 9, 5, 5})}));
  EXPECT_TRUE(
      gives(op::kReverseSequence, {counting({3, 2}), list({3, 2}), 0, 1}, {i64({3, 2}, {4, 3, 2, 1, 0, 5})}));
  EXPECT_TRUE(gives(op::kReverseSequence, {counting({2, 2, 2}), list({0, 2}), 1, 0},
                    {i64({2, 2, 2}, {0, 1, 2, 3, 6, 7, 4, 5})}));
  EXPECT_TRUE(gives(op::kRange, {list({5}), list({-2}), list({-3})}, {list({5, 2, -1})}));
  EXPECT_TRUE(gives(op::kRange, {f32({1}, {0}), f32({1}, {1}), f32({1}, {0.4})}, {f32({3}, {0, 0.4, 0.8})}));
  EXPECT_TRUE(gives(op::kRange, {list({5}), list({2}), list({1})}, {list({})}));
  EXPECT_TRUE(fails(op::kRange, {list({0}), list({1}), list({0})}, {kIndices}));
}

}  // namespace
}  // namespace nnemu::test
