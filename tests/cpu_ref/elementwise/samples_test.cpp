#include <gtest/gtest.h>

#include <limits>

#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

TEST(Elementwise, ComputesItsSamples) { expect_all_compute(add_elementwise_samples); }

TEST(Elementwise, ClampsInfinityToTheLargestFloatAndKeepsNan) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_TRUE(computes(
      {"", kDiv, {f32({3}, {1, -1, 0}), f32({1}, {0}), 0}, {f32({3}, {kLargest, -kLargest, kNan})}}));
}

TEST(Elementwise, RejectsInvalidOperandsAtRunTime) {
  const cpu::Tensor two = f32({2}, {1, 2});
  const cpu::Tensor byte = qs8({1}, 1, 0, {1});
  const OperandType floats{OperandCode::kTensorFloat32};
  EXPECT_TRUE(fails(kAdd, {two, f32({3}, {1, 2, 3}), 0}, {floats}, "[2] and [3] do not broadcast"));
  EXPECT_TRUE(fails(kAdd, {two, two, 4}, {floats}, "activation is 4"));
  EXPECT_TRUE(fails(kAdd, {i32({1}, {1}), i32({1}, {1}), 1}, {{OperandCode::kTensorInt32}}, "must be 0"));
  EXPECT_TRUE(fails(kDiv, {byte, byte, 0}, {byte.type}, "cannot be divided"));
  EXPECT_TRUE(fails(kSub, {byte, byte, 0}, {{byte.type.code, {}, 1e-7F}}, "too small"));
  EXPECT_TRUE(fails(kSelect, {b8({1}, {1}), two, two}, {floats}, "must be equal"));
  EXPECT_TRUE(fails(kHardSwish, {byte}, {{byte.type.code, {}, 1.0F / 128}}, "below 128 times"));
  EXPECT_TRUE(
      fails(kTanh, {qs8({1}, 1e-9F, 0, {1})}, {{byte.type.code, {}, 1.0F / 128}}, "must exceed 2^-27"));
  EXPECT_TRUE(fails(kLogistic, {byte}, {byte.type}, "were declared"));
}

TEST(Elementwise, RejectsInvalidOperandsAtBuildTime) {
  const cpu::Tensor rank5 = f32({1, 1, 1, 1, 1}, {1});
  const cpu::Tensor byte = qu8({1}, 1, 0, {1});
  EXPECT_TRUE(fails(kAdd, {rank5, rank5, 0}, {rank5.type}, "at most 4"));
  EXPECT_TRUE(fails(kMul, {byte, byte, 0}, {byte.type}, "must exceed the product"));
  EXPECT_TRUE(fails(kCast, {byte}, {{OperandCode::kTensorInt32, {1, 1}}}, "must be identical"));
  EXPECT_TRUE(fails(kCast, {b8({1}, {1})}, {{OperandCode::kTensorInt32}}, "TENSOR_BOOL8"));
}

}  // namespace
}  // namespace nnemu::test
