#include <numeric>

#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

TEST_F(TfliteTest, ReshapesFromAnInputOrAnOption) {
  const int x = input(f32({1, 6, 1}), counting(6));
  const int one = input(f32({1, 1}), {5});
  const Indexes open{-1, 2};
  const Indexes to_scalar{0};
  const Indexes last{-1};
  EXPECT_THAT(run_all({add(RESHAPE, {x, ints({2, -1})}),
                       add(RESHAPE, {x}, f32(), fb::CreateReshapeOptionsDirect(builder(), &open)),
                       add(RESHAPE, {one}, f32(), fb::CreateReshapeOptionsDirect(builder(), &to_scalar)),
                       add(RESHAPE, {one, ints({})}), add(SQUEEZE, {x}),
                       add(SQUEEZE, {x}, f32(), fb::CreateSqueezeOptionsDirect(builder(), &last)),
                       add(EXPAND_DIMS, {x, scalar(-1)})}),
              ElementsAre(is_array({2, 3}, counting(6)), is_array({3, 2}, counting(6)), is_array({}, {5}),
                          is_array({}, {5}), is_array({6}, counting(6)), is_array({1, 6}, counting(6)),
                          is_array({1, 6, 1, 1}, counting(6))));
}

TEST_F(TfliteTest, CopyingKeepsStoredNumbersUnderAnotherScale) {
  const int y = add(RESHAPE, {input(u8(0.5, 3, {2}), {7, 9}), ints({1, 2})}, u8(2, 1));
  EXPECT_THAT(run(add(DEQUANTIZE, {y})), is_array({1, 2}, {12, 16}));
}

TEST_F(TfliteTest, JoinsTensors) {
  const int a = input(f32({2}), {1, 2});
  const int b = input(f32({2}), {3, 4});
  const int one = input(f32(), {9});
  const int coarse = input(u8(2, 0, {1}), {3});
  EXPECT_THAT(run_all({add(CONCATENATION, {a, constant(f32({0}), {}), b}, f32(),
                           fb::CreateConcatenationOptions(builder(), -1)),
                       add(PACK, {a, b}), add(PACK, {a, b}, f32(), fb::CreatePackOptions(builder(), -1)),
                       add(PACK, {one, one}),
                       add(CONCATENATION, {coarse, constant(u8(1, 10, {1}), {11})}, u8(1, 0))}),
              ElementsAre(is_array({4}, {1, 2, 3, 4}), is_array({2, 2}, {1, 2, 3, 4}),
                          is_array({2, 2}, {1, 3, 2, 4}), is_array({2}, {9, 9}), is_array({2}, {6, 1})));
}

TEST_F(TfliteTest, SplitsTensors) {
  const int x = input(f32({2, 4}), counting(8));
  const Indexes halves = add_many(SPLIT, {scalar(-1), x}, {f32(), f32()});
  const Indexes uneven = add_many(SPLIT_V, {x, ints({-1, 1}), scalar(1)}, {f32(), f32()});
  const Indexes rows = add_many(UNPACK, {x}, {f32(), f32()});
  EXPECT_THAT(
      run_all({halves[1], uneven[0], uneven[1], rows[1], add(SLICE, {x, ints({1, 1}), ints({-1, 2})})}),
      ElementsAre(is_array({2, 2}, {2, 3, 6, 7}), is_array({2, 3}, {0, 1, 2, 4, 5, 6}),
                  is_array({2, 1}, {3, 7}), is_array({4}, {4, 5, 6, 7}), is_array({1, 2}, {5, 6})));
}

TEST(TfliteStridedSlice, ReadsLikeAPythonSubscript) {
  struct Masks {
    int begin = 0, end = 0, ellipsis = 0, new_axis = 0, shrink = 0;
    bool offset = false;
  };
  const std::tuple<const char*, Numbers, Numbers, Numbers, Masks, Array> cases[] = {
      {"[1:2]", {1}, {2}, {1}, {}, {{1, 4}, {4, 5, 6, 7}}},
      {"[-1]", {-1}, {0}, {1}, {.shrink = 1}, {{4}, {8, 9, 10, 11}}},
      {"[..., 1]", {0, 1}, {0, 2}, {1, 1}, {.ellipsis = 1, .shrink = 2}, {{3}, {1, 5, 9}}},
      {"[0, ::-1]", {0, 0}, {1, 0}, {1, -1}, {.begin = 2, .end = 2, .shrink = 1}, {{4}, {3, 2, 1, 0}}},
      {"[::-2, 3:0:-2]", {0, 3}, {0, 0}, {-2, -2}, {.begin = 1, .end = 1}, {{2, 2}, {11, 9, 3, 1}}},
      {"[None, ..., None, -99:1]",
       {0, 0, 0, -99},
       {0, 0, 0, 1},
       {1, 1, 1, 1},
       {.ellipsis = 2, .new_axis = 5},
       {{1, 3, 1, 1}, {0, 4, 8}}},
      {"[2, 1]", {2, 1}, {0, 0}, {1, 1}, {.shrink = 3}, {{}, {9}}},
      {"[1:+1, 2:+2]", {1, 2}, {1, 2}, {1, 1}, {.offset = true}, {{1, 2}, {6, 7}}},
  };
  for (const auto& [subscript, begin, end, strides, masks, expected] : cases) {
    TfliteWriter file;
    const auto options = fb::CreateStridedSliceOptions(file.builder(), masks.begin, masks.end, masks.ellipsis,
                                                       masks.new_axis, masks.shrink, masks.offset);
    const int x = file.input(f32({3, 4}), counting(12));
    EXPECT_THAT(file.run(file.add(STRIDED_SLICE, {x, file.ints(begin), file.ints(end), file.ints(strides)},
                                  f32(), options)),
                is_array(expected.shape, expected.numbers))
        << subscript;
  }
}

TEST_F(TfliteTest, SlicesAtPositionsKnownOnlyAtRunTime) {
  const int x = input(f32({4}), {5, 6, 7, 8});
  const int from_back = input(i32({1}), {-2});
  const int begin = input(i32({1}), {1});
  const auto shrink = fb::CreateStridedSliceOptions(builder(), 0, 0, 0, 0, 1);
  EXPECT_THAT(run_all({add(STRIDED_SLICE, {x, from_back, begin, ints({1})}, f32(), shrink),
                       add(SLICE, {x, begin, ints({2})})}),
              ElementsAre(is_array({}, {7}), is_array({2}, {6, 7})));
}

TEST_F(TfliteTest, RepeatsAndReverses) {
  const int x = input(f32({2, 1}), {1, 2});
  const int square = input(f32({2, 2}), counting(4));
  EXPECT_THAT(run_all({add(TILE, {x, constant(i64({2}), {2, 1})}), add(BROADCAST_TO, {x, ints({1, 2, 2})}),
                       add(FILL, {ints({3}), input(f32(), {4})}), add(REVERSE_V2, {square, ints({0, -1})}),
                       add(TRANSPOSE, {square, ints({-1, 0})}),
                       add(DYNAMIC_UPDATE_SLICE, {square, constant(f32({1, 1}), {9}), ints({5, 0})})}),
              ElementsAre(is_array({4, 1}, {1, 2, 1, 2}), is_array({1, 2, 2}, {1, 1, 2, 2}),
                          is_array({3}, {4, 4, 4}), is_array({2, 2}, {3, 2, 1, 0}),
                          is_array({2, 2}, {0, 2, 1, 3}), is_array({2, 2}, {0, 1, 9, 3})));
}

TEST_F(TfliteTest, Pads) {
  const int x = input(f32({3}), {1, 2, 3});
  const int bytes = input(i8(1, -5, {1}), {4});
  const int paddings = constant(i32({1, 2}), {2, 1});
  EXPECT_THAT(
      run_all({add(PAD, {bytes, paddings}, i8(1, -5)), add(PADV2, {x, paddings, constant(f32(), {-1})}),
               add(PADV2, {bytes, paddings, constant(i8(1, -5), {-9})}, i8(1, -5)),
               add(MIRROR_PAD, {x, paddings}),
               add(MIRROR_PAD, {x, paddings}, f32(), fb::CreateMirrorPadOptions(builder(), 1))}),
      ElementsAre(is_array({4}, {-5, -5, 4, -5}), is_array({6}, {-1, -1, 1, 2, 3, -1}),
                  is_array({4}, {-9, -9, 4, -9}), is_array({6}, {3, 2, 1, 2, 3, 2}),
                  is_array({6}, {2, 1, 1, 2, 3, 3})));
}

TEST_F(TfliteTest, MovesIntegersExactlyAndBooleansToo) {
  const int n = input(i32({2, 2}), {2147483647, -2147483648, 16777217, -1});
  const int truth = input(flags({2, 2}), {1, 1, 0, 1});
  EXPECT_THAT(
      run_all({add(TRANSPOSE, {n, ints({1, 0})}, i32()), add(TRANSPOSE, {truth, ints({1, 0})}, flags()),
               add(RESHAPE, {truth, ints({4})}, flags()), add_many(UNPACK, {truth}, {flags(), flags()})[1]}),
      ElementsAre(is_array({2, 2}, {2147483647, 16777217, -2147483648, -1}), is_array({2, 2}, {1, 0, 1, 1}),
                  is_array({4}, {1, 1, 0, 1}), is_array({2}, {0, 1})));
}

TEST(TfliteTranspose, EveryPermutationOfRankFive) {
  const Indexes shape{2, 3, 1, 2, 2};
  const Indexes strides{12, 4, 4, 2, 1};
  Numbers permutation = counting(5);
  do {
    Array expected{{}, {0}};
    for (const double axis : permutation) {
      expected.shape.push_back(shape[axis]);
      for (const double start : std::exchange(expected.numbers, {})) {
        for (int step = 0; step < shape[axis]; ++step)
          expected.numbers.push_back(start + step * strides[axis]);
      }
    }
    TfliteWriter file;
    ASSERT_THAT(file.run(file.add(TRANSPOSE, {file.input(f32(shape), counting(24)), file.ints(permutation)})),
                is_array(expected.shape, expected.numbers));
  } while (std::ranges::next_permutation(permutation).found);
}

TEST_F(TfliteTest, MovesDataAboveRankFour) {
  const int x = input(f32({2, 1, 1, 1, 2}), counting(4));
  EXPECT_THAT(run_all({add(PAD, {x, constant(i32({5, 2}), {0, 0, 1, 0, 0, 0, 0, 0, 0, 1})}),
                       add(SLICE, {x, ints({1, 0, 0, 0, 1}), ints({1, 1, 1, 1, 1})}),
                       add(CONCATENATION, {x, x}, f32(), fb::CreateConcatenationOptions(builder(), 1)),
                       add(GATHER, {x, ints({1})}, f32(), fb::CreateGatherOptions(builder(), 4))}),
              ElementsAre(is_array({2, 2, 1, 1, 3}, {0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 3, 0}),
                          is_array({1, 1, 1, 1, 1}, {3}), is_array({2, 2, 1, 1, 2}, {0, 1, 0, 1, 2, 3, 2, 3}),
                          is_array({2, 1, 1, 1, 1}, {1, 3})));
}

TEST_F(TfliteTest, LooksThingsUp) {
  const int table = constant(f32({2, 3}), counting(6));
  const int ids = input(i64({2}), {1, 0});
  const Indexes found =
      add_many(HASHTABLE_LOOKUP, {ids, ints({-4, 1}), table}, {f32(), {fb::Element::UINT8}});
  EXPECT_THAT(
      run_all({add(GATHER, {table, input(i32(), {2})}, f32(), fb::CreateGatherOptions(builder(), -1)),
               add(GATHER, {table, ids}, f32(), fb::CreateGatherOptions(builder(), 1, 1)),
               add(GATHER_ND, {table, constant(i32({2, 2}), {1, 2, 0, 1})}),
               add(EMBEDDING_LOOKUP, {ids, constant(i8(0.5, 0, {2, 1}), {-2, 6})}), found[0], found[1]}),
      ElementsAre(is_array({2}, {2, 5}), is_array({2}, {1, 3}), is_array({2}, {5, 1}),
                  is_array({2, 1}, {3, -1}), is_array({2, 3}, {3, 4, 5, 0, 0, 0}), is_array({2}, {1, 0})));
}

TEST_F(TfliteTest, IndicesMayComeAtRunTime) {
  const int x = input(f32({2, 2, 3}), counting(12));
  const int ids = input(i32({2, 2}), {1, 0, 0, 1});
  const int classes = input(i64({3}), {1, -1, 0});
  EXPECT_THAT(
      run_all({add(GATHER_ND, {x, ids}),
               add(GATHER, {x, ids}, f32(), fb::CreateGatherOptions(builder(), 2, 1)),
               add(ONE_HOT, {classes, scalar(2), scalar(5), scalar(1)}, i32(),
                   fb::CreateOneHotOptions(builder(), 0)),
               add(MATRIX_DIAG, {input(f32({2, 2}), {1, 2, 3, 4})})}),
      ElementsAre(is_array({2, 3}, {6, 7, 8, 3, 4, 5}), is_array({2, 2, 2}, {1, 0, 4, 3, 6, 7, 9, 10}),
                  is_array({2, 3}, {1, 1, 5, 5, 1, 1}), is_array({2, 2, 2}, {1, 0, 0, 2, 3, 0, 0, 4})));
}

TEST_F(TfliteTest, QuantisedOneHotCopiesTheStoredNumbers) {
  const Spec unit = i8(1.0F / 255, -128);
  const Indexes inputs = {input(i32(), {1}), scalar(2), constant(unit, {127}), constant(i8(1e-9F, 0), {0})};
  EXPECT_THAT(run(add(ONE_HOT, inputs, unit)), is_array({2}, {0, 127}));
}

TEST_F(TfliteTest, SegmentProductsOfAShapeFoldAway) {
  const int x = input(f32({2, 3, 5, 2}), counting(60));
  const int shape =
      add(UNSORTED_SEGMENT_PROD, {add(SHAPE, {x}, i32()), ints({2, 0, 2, -1}), scalar(3)}, i32());
  EXPECT_THAT(run(shape), is_array({3}, {3, 1, 10}));
}

TEST_F(TfliteTest, SparseProjectionPacksTheDenseBitsIntoBuckets) {
  const int salts = constant(f32({2, 2}), {0.1, 0.2, 0.3, 0.4});
  const int x = input(i32({3, 1}), {11, 22, 33});
  const std::vector<Array> results =
      run_all({add(LSH_PROJECTION, {salts, x}, i32(), fb::CreateLshProjectionOptions(builder(), 2)),
               add(LSH_PROJECTION, {salts, x}, i32(), fb::CreateLshProjectionOptions(builder(), 1))});
  const Numbers& bits = results[0].numbers;
  ASSERT_EQ(bits.size(), 4);
  EXPECT_THAT(results[1], is_array({2}, {2 * bits[0] + bits[1], 4 + 2 * bits[2] + bits[3]}));
}

TEST_F(TfliteTest, ShapeArithmeticFoldsAway) {
  const int x = input(f32({2, 3, 2}), counting(12));
  const int shape = add(SHAPE, {x}, i32());
  const int rest = add(REDUCE_PROD, {add(SLICE, {shape, ints({1}), ints({2})}, i32()), ints({0})}, i32());
  EXPECT_THAT(run(add(RESHAPE, {x, add(PACK, {rest, scalar(-1)}, i32())})), is_array({6, 2}, counting(12)));
  EXPECT_THAT(operations(), ElementsAre("RESHAPE"));
}

TEST_F(TfliteTest, OperatorsThatNnapiLacksFoldOnConstants) {
  const int x = input(f32({2, 3}), counting(6));
  const int halves = constant(f32({2, 2}), {-1.5, 0, 2.5, 3.5});
  EXPECT_THAT(
      run_all({add(RANK, {x}, i32()), add(RANGE, {scalar(7), scalar(0), scalar(-3)}, i32()),
               add(BROADCAST_ARGS, {ints({2, 1}), ints({3})}, i32()), add(ROUND, {halves}),
               add(SIGN, {halves}), add(CUMSUM, {halves, scalar(1)}),
               add(CUMSUM, {halves, scalar(0)}, f32(), fb::CreateCumsumOptions(builder(), true, true)),
               add(ONE_HOT, {ints({2, 0}), scalar(3), scalar(5), scalar(1)}, i32(),
                   fb::CreateOneHotOptions(builder(), -1))}),
      ElementsAre(is_array({}, {2}), is_array({3}, {7, 4, 1}), is_array({2}, {2, 3}),
                  is_array({2, 2}, {-2, 0, 2, 4}), is_array({2, 2}, {-1, 0, 1, 1}),
                  is_array({2, 2}, {-1.5, -1.5, 2.5, 6}), is_array({2, 2}, {2.5, 3.5, 0, 0}),
                  is_array({2, 3}, {1, 1, 5, 5, 1, 1})));
}

}  // namespace
}  // namespace nnemu::test
