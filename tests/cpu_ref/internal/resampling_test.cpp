#include <gtest/gtest.h>

#include <map>
#include "runtime/operations/internal/resampling.h"
#include "tests/cpu_ref/internal/runner.h"

namespace nnemu::test {
namespace {

using enum OperandCode;

using op::Interpolation;
using op::ResizeCoordinates;

TEST(InternalResize, LinearInterpolationOfARampShowsTheCoordinates) {
  using enum ResizeCoordinates;
  const Tensor ramp = f32({5}, {0, 1, 2, 3, 4});
  const std::map<ResizeCoordinates, Numbers> positions = {
      {kHalfPixel, {0.5, 2.5}},      {kHalfPixelOrZero, {0.5, 2.5}}, {kHalfPixelSymmetric, {1, 3}},
      {kHalfPixelUnshifted, {1, 3}}, {kAsymmetric, {0, 2}},          {kAlignCorners, {0, 4 / 1.5}}};
  for (const auto& [coordinates, numbers] : positions)
    EXPECT_TRUE(gives(op::kResize,
                      {ramp, kAbsent, f32({1}, {0.5}), kAbsent, Interpolation::kLinear, coordinates},
                      {f32({2}, numbers)}))
        << op::parameter(coordinates);
  EXPECT_TRUE(gives(op::kResize,
                    {ramp, list({1}), kAbsent, kAbsent, Interpolation::kLinear, kHalfPixelOrZero},
                    {f32({1}, {0})}));
  EXPECT_TRUE(gives(op::kResize,
                    {ramp, list({3}), kAbsent, kAbsent, Interpolation::kLinear, kRegion, 0, 0, false, false,
                     -0.75, f32({2}, {0.4, 1.2}), 9.0},
                    {f32({3}, {1.6, 3.2, 9})}));
}

TEST(InternalResize, ResizesSeveralAxesOfWidePixels) {
  const auto plane = [](double y, double x, double channel) { return 10 * y + x + 100 * channel; };
  const auto number = [](std::int64_t value) { return static_cast<double>(value); };
  const Tensor input = generate({kTensorFloat32, {2, 5, 3, 11}}, [&](const Position& at) {
    return plane(number(at[1]), number(at[2]), number(at[0] + at[3]));
  });
  const Tensor expected = generate({kTensorFloat32, {2, 3, 9, 11}}, [&](const Position& at) {
    return plane(number(at[1]) * 2, number(at[2]) / 4, number(at[0] + at[3]));
  });
  EXPECT_TRUE(gives(
      op::kResize,
      {input, list({9, 3}), kAbsent, list({2, 1}), Interpolation::kLinear, ResizeCoordinates::kAlignCorners},
      {expected}));
}

TEST(InternalResize, NearestRoundsAsAskedAndKeepsTheAspect) {
  using enum op::NearestRounding;
  const std::map<op::NearestRounding, Numbers> results = {{kHalfDown, {1, 1, 1, 2, 2, 2, 2, 2}},
                                                          {kHalfUp, {1, 1, 2, 2, 2, 2, 2, 2}},
                                                          {kFloor, {1, 1, 1, 1, 2, 2, 2, 2}},
                                                          {kCeil, {1, 2, 2, 2, 2, 2, 2, 2}}};
  for (const auto& [rounding, numbers] : results)
    EXPECT_TRUE(gives(op::kResize,
                      {list({1, 2}), list({8}), kAbsent, kAbsent, Interpolation::kNearest,
                       ResizeCoordinates::kAsymmetric, rounding},
                      {list(numbers)}));
  EXPECT_TRUE(gives(op::kResize,
                    {i64({1, 2}, {1, 2}), list({2, 8}), kAbsent, kAbsent, Interpolation::kNearest,
                     ResizeCoordinates::kAsymmetric, kFloor, op::AspectPolicy::kNotLarger},
                    {i64({2, 4}, {1, 1, 2, 2, 1, 1, 2, 2})}));
  for (const double scale : {-1.0, kNan, 1e30})
    EXPECT_TRUE(fails(op::kResize, {f32({1}, {1}), kAbsent, f32({1}, {scale}), kAbsent,
                                    Interpolation::kNearest, ResizeCoordinates::kAsymmetric}));
}

TEST(InternalResize, HasCubicAndAntialiasingFilters) {
  // Halfway between elements, the cubic with coefficient -0.5 has the weights -1, 9, 9 and -1 sixteenths.
  const Tensor impulse = f32({4}, {0, 16, 0, 0});
  const auto cubic = [&](bool exclude_outside, const Numbers& numbers) {
    return gives(op::kResize,
                 {impulse, list({7}), kAbsent, kAbsent, Interpolation::kCubic,
                  ResizeCoordinates::kAlignCorners, 0, 0, false, exclude_outside, -0.5},
                 {f32({7}, numbers)});
  };
  EXPECT_TRUE(cubic(false, {0, 9, 16, 9, 0, -1, 0}));
  EXPECT_TRUE(cubic(true, {0, 9 * 16.0 / 17, 16, 9, 0, -16.0 / 17, 0}));
  // Halving stretches the triangle to the weights 1, 3, 3 and 1 eighths.
  EXPECT_TRUE(gives(op::kResize,
                    {impulse, list({2}), kAbsent, kAbsent, Interpolation::kLinear,
                     ResizeCoordinates::kHalfPixel, 0, 0, true},
                    {f32({2}, {6, 2})}));
}

TEST(InternalGridSample, InterpolatesAndPads) {
  using enum op::GridPadding;
  const Tensor image = f32({1, 2, 3, 1}, {1, 2, 3, 11, 12, 13});
  const Tensor grid = f32({1, 1, 3, 2}, {0.5, 0, -1.5, -1, 3, 1});
  const std::map<op::GridPadding, Numbers> results = {
      {kZeros, {7.5, 0.5, 0}}, {kBorder, {7.5, 1, 13}}, {kReflection, {7.5, 1.5, 11}}};
  for (const auto& [padding, numbers] : results)
    EXPECT_TRUE(gives(op::kGridSample, {image, grid, Interpolation::kLinear, padding, true},
                      {f32({1, 1, 3, 1}, numbers)}));
  EXPECT_TRUE(
      gives(op::kGridSample,
            {image, f32({1, 1, 3, 2}, {0.5, 0.1, kNan, 0, kInf, 0}), Interpolation::kNearest, kZeros, false},
            {f32({1, 1, 3, 1}, {13, 0, 0})}));
  EXPECT_TRUE(
      gives(op::kGridSample,
            {f32({1, 4, 1}, {32, 64, 0, 0}), f32({1, 1, 1}, {0}), Interpolation::kCubic, kZeros, false},
            {f32({1, 1, 1}, {35})}));
}

TEST(InternalRoiAlign, PoolsTheSamplesOfEachCell) {
  const Tensor ramp = generate({kTensorFloat32, {2, 6, 6, 1}}, [](const Position& at) {
    return static_cast<double>(100 * at[0] + 10 * at[1] + at[2]);
  });
  const Tensor box = f32({1, 4}, {2, 2, 10, 6});
  EXPECT_TRUE(gives(op::kRoiAlign, {ramp, box, list({1}), list({1, 2}), 0.5, 0, false, false},
                    {f32({1, 1, 2, 1}, {122, 124})}));
  EXPECT_TRUE(gives(op::kRoiAlign, {ramp, box, list({0}), list({1, 2}), 0.5, 2, true, true},
                    {f32({1, 1, 2, 1}, {22, 24})}));
  EXPECT_TRUE(fails(op::kRoiAlign, {ramp, box, list({2}), list({1, 2}), 0.5, 0, false, false}));
  EXPECT_TRUE(fails(op::kRoiAlign,
                    {ramp, f32({1, 4}, {0, 0, 1e30, kNan}), list({0}), list({1, 1}), 1.0, 0, true, false}));
}

}  // namespace
}  // namespace nnemu::test
