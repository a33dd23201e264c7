#include <gtest/gtest.h>

#include <random>

#include "tests/cpu_ref/convolution/reference.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

constexpr std::array kKinds = {Kind::kFloat, Kind::kUnsigned, Kind::kSigned, Kind::kUnsignedPerChannel,
                               Kind::kSignedPerChannel};

TEST(Convolution, ComputesItsSamples) { expect_all_compute(add_convolution_samples); }

// The random sizes fall on both sides of the vector and tile widths.
Convolution random_convolution(OperationCode code, std::uint32_t seed) {
  std::mt19937 generator(seed);
  const auto between = [&](int least, int most) {
    return least + static_cast<int>(generator() % (most - least + 1));
  };
  const auto channels = [&] { return between(1, between(0, 1) == 0 ? 9 : 40); };
  Convolution c{.code = code, .batches = between(1, 2), .activation = between(0, 1) * between(1, 3)};
  c.groups = code == kDepthwiseConv2D ? channels() : code == kGroupedConv2D ? between(1, 4) : 1;
  c.group_inputs = code == kDepthwiseConv2D ? 1 : between(1, 7);
  c.group_outputs = code == kDepthwiseConv2D ? std::max(1, between(-2, 3)) : channels();
  const bool padded = between(0, 2) > 0;
  for (const std::size_t axis : {0, 1}) {
    do {
      c.size[axis] = between(1, 9);
      c.taps[axis] = between(1, 4);
      c.stride[axis] = std::max(1, between(-1, 3));
      c.dilation[axis] = code == kConv2D || code == kDepthwiseConv2D ? std::max(1, between(-1, 3)) : 1;
      const int most = padded ? (c.taps[axis] - 1) * c.dilation[axis] : 0;
      c.before[axis] = between(0, code == kTransposeConv2D ? 2 * most : most);
      c.after[axis] = between(code == kTransposeConv2D ? -2 : 0, most);
    } while (c.output_size(axis) <= 0);
  }
  return c;
}

TEST(Convolution, AgreesWithPlainLoopsOnRandomShapes) {
  for (const OperationCode code : {kConv2D, kDepthwiseConv2D, kGroupedConv2D, kTransposeConv2D}) {
    for (std::uint32_t seed = 0; seed < 150; ++seed) {
      ASSERT_TRUE(agrees_with_plain_loops(random_convolution(code, seed), kKinds[seed % kKinds.size()], seed))
          << name_of(code);
    }
  }
}

TEST(Convolution, AgreesWithPlainLoopsOnUnusualShapes) {
  constexpr std::int32_t kFar = 1'000'000'000;
  const std::vector<Convolution> convolutions = {
      // These two need several im2col bands.
      {.size = {70, 130},
       .taps = {3, 2},
       .stride = {2, 1},
       .before = {1, 1},
       .after = {1, 0},
       .group_inputs = 8},
      {.code = kDepthwiseConv2D,
       .size = {20, 14},
       .taps = {3, 3},
       .before = {1, 1},
       .after = {1, 1},
       .groups = 128},
      // Long windows with few columns select the dot-product microkernel.
      {.size = {5, 9}, .taps = {2, 3}, .before = {1, 1}, .group_inputs = 23, .group_outputs = 2},
      // This is a matrix-vector product.
      {.group_inputs = 301, .group_outputs = 75},
      // This has many phases, whose weights are packed one after another.
      {.code = kTransposeConv2D,
       .batches = 2,
       .size = {2, 2},
       .taps = {19, 13},
       .stride = {16, 12},
       .group_outputs = 3},
      // The padded input of these two would be far larger than memory.
      {.size = {3, 3},
       .taps = {3, 3},
       .dilation = {kFar, kFar},
       .before = {kFar, kFar},
       .after = {kFar, kFar}},
      {.size = {3, 3}, .taps = {2, 2}, .stride = {kFar, kFar}, .before = {1, 1}},
  };
  for (const Convolution& convolution : convolutions) {
    for (const Kind kind : {Kind::kFloat, Kind::kSignedPerChannel})
      EXPECT_TRUE(agrees_with_plain_loops(convolution, kind, 2));
  }
}

// These widths select every shape of tile with 16 lanes, and the numbers of pixels leave every remainder.
TEST(Convolution, AgreesWithPlainLoopsOnEveryTile) {
  std::uint32_t seed = 0;
  for (const std::int32_t columns : {3, 8, 16, 24, 47, 64, 60, 80, 97, 128}) {
    for (const std::int32_t pixels : {1, 2, 7, 14, 15, 23}) {
      const Convolution pointwise{
          .size = {1, pixels}, .group_inputs = pixels == 7 ? 134 : 10, .group_outputs = columns};
      ++seed;
      ASSERT_TRUE(agrees_with_plain_loops(pointwise, kKinds[seed % kKinds.size()], seed + seed / 6));
    }
  }
  // Several blocks of pixels share their tables of addresses.
  for (const Kind kind : kKinds)
    ASSERT_TRUE(agrees_with_plain_loops({.size = {11, 17}, .group_inputs = 8, .group_outputs = 17}, kind, 4));
}

TEST(Convolution, AgreesWithPlainLoopsOnUsualDepthwiseWindows) {
  std::uint32_t seed = 0;
  for (const std::int32_t taps : {3, 5}) {
    for (const auto& [stride, dilation] : {std::pair{1, 1}, {2, 1}, {1, 2}}) {
      for (const auto& [width, channels] : {std::pair{16, 8}, {14, 24}, {9, 80}, {33, 16}}) {
        const std::int32_t half = taps / 2 * dilation;
        const std::int32_t before = stride == 2 && width % 2 == 0 ? half - 1 : half;
        const Convolution depthwise{.code = kDepthwiseConv2D,
                                    .size = {4, width},
                                    .taps = {taps, taps},
                                    .stride = {stride, stride},
                                    .dilation = {dilation, dilation},
                                    .before = {before, before},
                                    .after = {half, half},
                                    .groups = channels,
                                    .activation = width % 2};
        ++seed;
        ASSERT_TRUE(agrees_with_plain_loops(depthwise, Kind::kFloat, seed));
        ASSERT_TRUE(agrees_with_plain_loops(depthwise, kKinds[1 + (seed + seed / 4) % 4], seed));
      }
    }
  }
}

// The images have odd and even sizes, one block of tiles or several, and any padding.
TEST(Convolution, AgreesWithPlainLoopsWhereItUsesWinogradsMethod) {
  std::uint32_t seed = 0;
  for (const auto& [inputs, outputs] : {std::pair{16, 12}, {19, 35}, {96, 24}}) {
    for (const auto& [height, width, padding] : {std::array{6, 6, 1}, {9, 13, 0}, {11, 14, 2}}) {
      const Convolution convolution{.size = {height, width},
                                    .taps = {3, 3},
                                    .before = {padding, padding},
                                    .after = {padding, padding},
                                    .group_inputs = inputs,
                                    .group_outputs = outputs,
                                    .activation = padding};
      ASSERT_TRUE(agrees_with_plain_loops(convolution, Kind::kFloat, ++seed));
    }
  }
  for (const OperationCode code : {kGroupedConv2D, kTransposeConv2D}) {
    const Convolution convolution{.code = code,
                                  .batches = 2,
                                  .size = {8, 7},
                                  .taps = {3, 3},
                                  .before = {1, 1},
                                  .after = {1, 0},
                                  .groups = code == kGroupedConv2D ? 3 : 1,
                                  .group_inputs = 17,
                                  .group_outputs = 13};
    for (const std::uint32_t own : {1, 2})
      ASSERT_TRUE(agrees_with_plain_loops(convolution, Kind::kFloat, own));
  }
}

// The weights' zero point comes from the seed, and these give the lowest, the middle and the highest.
TEST(Convolution, TakesAnyZeroPointOfTheWeights) {
  for (const std::uint32_t seed : {128, 256, 19}) {
    for (const Kind kind : {Kind::kUnsigned, Kind::kSigned}) {
      EXPECT_TRUE(agrees_with_plain_loops(
          {.code = kDepthwiseConv2D, .size = {5, 5}, .taps = {3, 3}, .groups = 20}, kind, seed));
      EXPECT_TRUE(agrees_with_plain_loops(
          {.size = {3, 3}, .taps = {2, 2}, .group_inputs = 33, .group_outputs = 20}, kind, seed));
    }
  }
}

TEST(Convolution, RoundsAsTheDeviceDoes) {
  for (const cpu::Rounding rounding :
       {cpu::Rounding::kSingle, cpu::Rounding::kHalfEven, cpu::Rounding::kTruncate}) {
    for (std::uint32_t seed = 0; seed < 20; ++seed) {
      const Convolution convolution = random_convolution(seed % 3 == 0 ? kDepthwiseConv2D : kConv2D, seed);
      ASSERT_TRUE(agrees_with_plain_loops(convolution, kKinds[1 + seed % 4], seed, {.rounding = rounding}));
    }
  }
}

TEST(Convolution, RoundsEveryPartialSumToFloat16) {
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    const Convolution convolution = random_convolution(seed % 3 == 0 ? kDepthwiseConv2D : kConv2D, seed);
    ASSERT_TRUE(
        agrees_with_plain_loops(convolution, Kind::kFloat, seed, {.accumulation = cpu::Precision::kFloat16}));
  }
}

TEST(Convolution, RejectsInconsistentOperands) {
  const cpu::Tensor image = random_tensor({.dimensions = {1, 3, 3, 2}}, 1);
  const cpu::Tensor filter = random_tensor({.dimensions = {1, 2, 2, 2}}, 2);
  const cpu::Tensor bias = f32({1}, {0});
  const cpu::Tensor two_biases = f32({2}, {0, 0});
  EXPECT_TRUE(fails(kConv2D, {image, filter, bias, 1, 0, 1, 0}, {{}}, "stride_w is 0"));
  EXPECT_TRUE(fails(kConv2D, {image, filter, bias, 1, 1, 1, 0, false, 1, -1}, {{}}, "dilation_h is -1"));
  EXPECT_TRUE(fails(kConv2D, {image, filter, bias, 2, 0, 0, 0, 1, 1, 0}, {{}}, "each must be from 0 to 1"));
  EXPECT_TRUE(fails(kConv2D, {image, filter, bias, 2, 1, 1, 0, false, 9, 1}, {{}}, "does not fit"));
  EXPECT_TRUE(fails(kConv2D, {image, filter, two_biases, 1, 1, 1, 0}, {{}}, "bias has shape [2]"));
  EXPECT_TRUE(
      fails(kConv2D, {image, f32({1, 1, 1, 1}, {1}), bias, 1, 1, 1, 0}, {{}}, "last dimension must be 2"));
  EXPECT_TRUE(
      fails(kDepthwiseConv2D, {image, filter, two_biases, 1, 1, 1, 2, 0}, {{}}, "[1, height, width, 4]"));
  EXPECT_TRUE(fails(kGroupedConv2D, {image, filter, bias, 1, 1, 1, 2, 0, false}, {{}}, "groups is 2"));
  EXPECT_TRUE(
      fails(kTransposeConv2D, {image, filter, bias, 2, 2, 0, 0, 1, 1, 0, false}, {{}}, "leaves no output"));

  const cpu::Tensor wide = f32({1, 257, 256, 1}, Numbers(257 * 256));
  EXPECT_TRUE(fails(kTransposeConv2D, {f32({1, 1, 1, 1}, {1}), wide, bias, 0, 0, 0, 0, 300, 300, 0, false},
                    {{}}, "257 x 256 taps"));

  const cpu::Tensor stored = qu8({1, 1, 1, 1}, 0.5, 0, {1});
  const cpu::Tensor wrong_bias = tensor_of({OperandCode::kTensorInt32, {1}, 0.5}, {0});
  EXPECT_TRUE(fails(kConv2D, {stored, stored, wrong_bias, 1, 1, 1, 0}, {stored.type}, "it must have 0.25"));
  EXPECT_TRUE(fails(kConv2D, {stored, per_channel({1, 1, 1, 1}, {3, {1}}, {1}), wrong_bias, 1, 1, 1, 0},
                    {stored.type}, "they must be along 0"));
}

}  // namespace
}  // namespace nnemu::test
