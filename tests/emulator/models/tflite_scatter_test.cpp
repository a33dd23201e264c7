// The operators that scatter, search, transform and draw random numbers.

#include <cstdint>
#include <limits>
#include <vector>

#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

using TfliteScatter = TfliteTest;
using TfliteSearch = TfliteTest;
using TfliteComplex = TfliteTest;
using TfliteRandom = TfliteTest;

TEST_F(TfliteScatter, UpdatesAtTheSameIndexAddUp) {
  const int indices = input(i32({3, 1}), {1, 0, 1});
  const int reals = add(SCATTER_ND, {indices, input(f32({3, 2}), counting(6)), ints({3, 2})});
  const int bytes =
      add(SCATTER_ND, {indices, input(i8(0.5, 3, {3}), {100, 7, 100}), input(i32({1}), {3})}, i8(0.5, 3));
  EXPECT_THAT(run_all({reals, bytes}),
              ElementsAre(is_array({3, 2}, {2, 3, 4, 6, 0, 0}), is_array({3}, {7, -56, 0})));
}

TEST_F(TfliteScatter, UpdatesMustSuitTheShape) {
  EXPECT_THAT(refusal({add(SCATTER_ND, {input(i32({3, 1})), input(f32({3, 3})), ints({3, 2})})}),
              HasSubstr("SCATTER_ND"));
}

TEST_F(TfliteScatter, SparseToDenseTakesOneValueOrMany) {
  const int background = input(f32(), {-1});
  const int matrix = add(
      SPARSE_TO_DENSE, {input(i32({2, 2}), {0, 1, 1, 0}), ints({2, 2}), input(f32({2}), {5, 6}), background});
  const int list =
      add(SPARSE_TO_DENSE, {input(i64({2}), {0, 2}), ints({3}), constant(f32(), {7}), background});
  EXPECT_THAT(run_all({matrix, list}),
              ElementsAre(is_array({2, 2}, {-1, 5, 6, -1}), is_array({3}, {7, -1, 7})));
}

TEST_F(TfliteScatter, SegmentsAreReducedAndEmptyOnesKeepTheIdentity) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const int data = input(f32({4}), {2, 3, 4, 5});
  const int unsorted = input(i32({4}), {2, -1, 0, 2});
  const auto reduced = [&](fb::Code code) { return add(code, {data, unsorted, scalar(3)}); };
  EXPECT_THAT(
      run_all({add(SEGMENT_SUM, {data, input(i32({4}), {0, 0, 1, 1})}), reduced(UNSORTED_SEGMENT_SUM),
               reduced(UNSORTED_SEGMENT_PROD), reduced(UNSORTED_SEGMENT_MIN), reduced(UNSORTED_SEGMENT_MAX)}),
      ElementsAre(is_array({2}, {5, 9}), is_array({3}, {4, 0, 7}), is_array({3}, {4, 1, 10}),
                  is_array({3}, {4, kLargest, 2}), is_array({3}, {4, -kLargest, 5})));
}

TEST_F(TfliteScatter, SegmentIdsMayBeLongerThanAListOfSizes) {
  constexpr int kCount = 5000;
  const int data = input(f32({kCount}), Numbers(kCount, 1.0));
  const int segments = input(i32({kCount}), Numbers(kCount, 0.0));
  EXPECT_THAT(run(add(SEGMENT_SUM, {data, segments})), is_array({1}, {5000}));
}

TEST_F(TfliteScatter, SparseEmbeddingsAreCombined) {
  const Indexes inputs = {input(i32({2}), {1, 0}), input(i32({2, 2}), {1, 0, 1, 1}), ints({2, 2}),
                          input(f32({2}), {3, 4}), constant(f32({2, 1}), {70, 35})};
  const auto combined = [&](std::int8_t combiner) {
    return add(EMBEDDING_LOOKUP_SPARSE, inputs, f32(), fb::CreateSparseLookupOptions(builder(), combiner));
  };
  EXPECT_THAT(run_all({combined(0), combined(1), combined(2)}),
              ElementsAre(is_array({2, 1}, {0, 385}), is_array({2, 1}, {0, 55}), is_array({2, 1}, {0, 77})));
}

TEST_F(TfliteSearch, SizesThatDependOnTheDataReachLaterOperators) {
  const int found = add(WHERE, {input(flags({2, 2}), {0, 1, 1, 1})}, i64());
  const int picked = add(GATHER_ND, {input(f32({2, 2}), {5, 6, 7, 8}), found});
  const int none = add(WHERE, {input(f32({2}), {0, 0})}, i64());
  EXPECT_THAT(run_all({found, picked, none}), ElementsAre(is_array({3, 2}, {0, 1, 1, 0, 1, 1}),
                                                          is_array({3}, {6, 7, 8}), is_array({0, 1}, {})));
}

TEST_F(TfliteSearch, UniqueKeepsTheOrderOfFirstAppearance) {
  EXPECT_THAT(run_all(add_many(UNIQUE, {input(f32({5}), {4, 1, 4, 2, 1})}, {f32(), i32()})),
              ElementsAre(is_array({3}, {4, 1, 2}), is_array({5}, {0, 1, 0, 2, 1})));
}

TEST_F(TfliteSearch, ABoundaryBelongsToTheBucketAboveIt) {
  const std::vector<float> boundaries = {0, 10};
  EXPECT_THAT(run(add(BUCKETIZE, {input(i32({2, 2}), {-5, 0, 9, 10})}, i32(),
                      fb::CreateBucketizeOptionsDirect(builder(), &boundaries))),
              is_array({2, 2}, {0, 1, 1, 2}));
}

TEST_F(TfliteComplex, FourierTransformPadsItsInputAndGivesComplexParts) {
  const int spectrum =
      add(RFFT2D, {input(f32({2, 2}), {1, 4, 2, 0}), ints({2, 4})}, {fb::Element::COMPLEX64});
  EXPECT_THAT(run_all({add(REAL, {spectrum}), add(IMAG, {spectrum}), add(COMPLEX_ABS, {spectrum})}),
              ElementsAre(is_array({2, 3}, {7, 3, -1, 3, -1, -5}), is_array({2, 3}, {0, -4, 0, 0, -4, 0}),
                          is_array({2, 3}, {7, 5, 1, 3, 4.1231056, 5})));
}

// The expected numbers in the next two tests were measured with TFLite 2.19.
TEST_F(TfliteRandom, SeedsGiveTheNumbersOfTflite) {
  const auto drawn = [&](fb::Code code) {
    return add(code, {input(i32({1}), {3})}, f32(), fb::CreateRandomOptions(builder(), (1L << 40) + 5, 7));
  };
  EXPECT_THAT(run_all({drawn(RANDOM_UNIFORM), drawn(RANDOM_STANDARD_NORMAL)}),
              ElementsAre(is_array({3}, {0.44746375, 0.62075698, 0.25906932}),
                          is_array({3}, {-0.87252676, -0.92033499, 1.56061959})));
}

TEST_F(TfliteRandom, BitGeneratorsAdvanceTheirState) {
  constexpr double kKey = 0x1p35 + 9;
  const int state = input({fb::Element::UINT64, {2}}, {kKey, 5});
  const auto drawn = [&](std::int8_t algorithm) {
    return add_many(STABLEHLO_RNG_BIT_GENERATOR, {state}, {{fb::Element::UINT64}, {fb::Element::UINT32, {3}}},
                    fb::CreateRandomBitsOptions(builder(), algorithm));
  };
  const Indexes philox = drawn(1);
  const Indexes threefry = drawn(2);
  EXPECT_THAT(run_all({philox[0], philox[1], threefry[0], threefry[1]}),
              ElementsAre(is_array({2}, {kKey, 6}, 0), is_array({3}, {2150307683, 990008141, 3158130120}, 0),
                          is_array({2}, {kKey, 7}, 0), is_array({3}, {641480028, 244889946, 1997760141}, 0)));
}

TEST_F(TfliteRandom, MultinomialDrawsTheLikelyClasses) {
  EXPECT_THAT(run(add(MULTINOMIAL, {input(f32({2, 3}), {-99, 0, -99, -99, -99, 0}), scalar(2)}, i64(),
                      fb::CreateRandomOptions(builder(), 1, 2))),
              is_array({2, 2}, {1, 1, 2, 2}));
}

}  // namespace
}  // namespace nnemu::test
