#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(Reduction, ComputesItsSamples) { expect_all_compute(add_reduction_samples); }

// Returns the elements that are reduced to each result. `axes` is a bit mask of the reduced axes.
std::vector<Numbers> groups_of(const cpu::Tensor& input, unsigned axes, Dimensions& shape) {
  shape = input.type.dimensions;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = (axes >> axis & 1) != 0 ? 1 : shape[axis];
  std::vector<Numbers> groups(input.type.with_dimensions(shape).elements());
  const Numbers numbers = input.numbers();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    std::size_t group = 0;
    std::size_t stride = numbers.size();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      stride /= input.type.dimensions[axis];
      group = group * shape[axis] + i / stride % shape[axis];
    }
    groups[group].push_back(numbers[i]);
  }
  return groups;
}

double reduced(OperationCode code, const Numbers& group, bool quantized) {
  if (code == kReduceMax) return std::ranges::max(group);
  if (code == kReduceMin) return std::ranges::min(group);
  const double mean = std::accumulate(group.begin(), group.end(), 0.0) / static_cast<double>(group.size());
  return quantized ? std::trunc(mean) : mean;
}

void check_axes(OperationCode code, const cpu::Tensor& input, unsigned axes) {
  Dimensions shape;
  Numbers expected;
  for (const Numbers& group : groups_of(input, axes, shape))
    expected.push_back(reduced(code, group, is_quantized(input.type.code)));
  Numbers listed;
  for (int axis = 0; axis < 4; ++axis) {
    if ((axes >> axis & 1) != 0) listed.push_back(axis);
  }
  EXPECT_TRUE(computes({"",
                        code,
                        {input, ints(listed), code == kMean ? Argument(1) : Argument(true)},
                        {tensor_of(input.type.with_dimensions(shape), expected)}}))
      << name_of(code) << " of " << to_string(input.type) << " to " << to_string(shape);
}

TEST(Reduction, ReducesEverySetOfAxes) {
  const Dimensions shape{2, 5, 3, 37};
  for (const OperandType& type : {OperandType{OperandCode::kTensorFloat32, shape},
                                  OperandType{OperandCode::kTensorQuant8Asymm, shape, 1, 3},
                                  OperandType{OperandCode::kTensorQuant8AsymmSigned, shape, 1, 3}}) {
    for (const OperationCode code : {kMean, kReduceMax, kReduceMin}) {
      for (unsigned axes = 1; axes < 16; ++axes) check_axes(code, random_tensor(type, axes), axes);
    }
  }
}

TEST(Reduction, AProductWithAZeroFactorIsZero) {
  EXPECT_TRUE(computes(
      {"", kReduceProd, {f32({3}, {kInfinity, 0, std::nan("")}), ints({0}), false}, {f32({1}, {0})}}));
}

TEST(Reduction, StartsFromTheFiniteExtremeOfTheType) {
  EXPECT_TRUE(computes({"", kReduceMax, {f16({1}, {-kInfinity}), ints({0}), false}, {f16({1}, {-65504})}}));
}

TEST(Reduction, KeepsAFloat16SumInFloat16) {
  const Numbers ones(3000, 1);
  EXPECT_TRUE(computes({"", kReduceSum, {f16({3000}, ones), ints({0}), false}, {f16({1}, {2048})}}));
  EXPECT_TRUE(computes({"", kMean, {f16({3000}, ones), ints({0}), 0}, {f16({1}, {1})}}));
  const auto mean = run(kMean, {f32({3000}, ones), ints({0}), 0}, {{OperandCode::kTensorFloat32}},
                        {.accumulation = cpu::Precision::kFloat16});
  EXPECT_TRUE(matches(mean->front(), f32({1}, {2048.0 / 3000})));
}

TEST(Ranking, OrdersNanAndBothZeros) {
  const double nan = std::nan("");
  EXPECT_TRUE(computes({"",
                        kTopkV2,
                        {f32({6}, {0.0, -kInfinity, nan, -0.0, -1, kInfinity}), 6},
                        {f32({6}, {nan, kInfinity, 0, 0, -1, -kInfinity}), i32({6}, {2, 5, 3, 0, 4, 1})}}));
}

TEST(Reduction, RejectsBadParameters) {
  const cpu::Tensor x = f32({2}, {1, 2});
  const OperandType floats{OperandCode::kTensorFloat32};
  const OperandType indices{OperandCode::kTensorInt32};
  EXPECT_TRUE(fails(kMean, {x, i32({1}, {1}), 0}, {floats}, "axis is 1"));
  EXPECT_TRUE(fails(kReduceSum, {x, i32({1, 1}, {0}), false}, {floats}, "must have rank 1"));
  EXPECT_TRUE(fails(kArgmax, {x, -2}, {indices}, "axis is -2"));
  EXPECT_TRUE(fails(kTopkV2, {x, 0}, {floats, indices}, "k is 0"));
  EXPECT_TRUE(fails(kTopkV2, {x, 3}, {floats, indices}, "k is 3"));
}

}  // namespace
}  // namespace nnemu::test
