#pragma once

#include <cstdint>

#include "runtime/operations/internal/codes.h"

// Operations that interpolate between the elements of an image. codes.h explains the notation.
namespace nnemu::ops::internal {

enum class Interpolation : std::uint8_t { kNearest, kLinear, kCubic, kLast = kCubic };

// Says which position of the input is sampled for position x of the result.
enum class ResizeCoordinates : std::uint8_t {
  kHalfPixel,           // (x + 0.5) / scale - 0.5
  kHalfPixelSymmetric,  // Like kHalfPixel, but centred if the size of the result was rounded.
  kHalfPixelOrZero,     // The same as kHalfPixel, but 0 if the result has size 1.
  kHalfPixelUnshifted,  // (x + 0.5) / scale
  kAsymmetric,          // x / scale
  kAlignCorners,        // The first and last positions of both coincide.
  kRegion,              // The first and last positions are those of `region`.
  kLast = kRegion,
};

enum class NearestRounding : std::uint8_t {
  kHalfDown,
  kHalfUp,
  kFloor,
  kCeil,
  kCeilIfShrinking,  // An axis that shrinks rounds up and any other rounds down, as before ONNX opset 11.
  kLast = kCeilIfShrinking,
};

// Says how `sizes` is used. kStretch gives exactly those sizes. The other two keep the aspect ratio by
// scaling all the listed axes alike, so that no size is larger, or no size is smaller, than the given one.
enum class AspectPolicy : std::uint8_t { kStretch, kNotLarger, kNotSmaller, kLast = kNotSmaller };

// input, sizes[]?, scales?, axes[]?, Interpolation, ResizeCoordinates, NearestRounding = kHalfDown,
// AspectPolicy = kStretch, antialias = false, exclude_outside = false, cubic_coefficient = -0.75, region?,
// outside_value = 0.0 -> output
// Resizes the listed axes, or all of them, to `sizes` or, if that is omitted or empty, by the float32
// `scales`. `region` is float32, and lists the starts and then the ends as fractions of each axis. Positions
// outside the input then give `outside_value`. kNearest takes every element type.
inline constexpr OperationCode kResize = code_in(Family::kResampling, 0);

enum class GridPadding : std::uint8_t { kZeros, kBorder, kReflection, kLast = kReflection };

// input, grid, Interpolation, GridPadding, align_corners -> [batch, the grid's spatial axes..., channels]
// The input is [batch, spatial axes..., channels]. The grid is [batch, spatial axes..., coordinates], with
// coordinates from -1 to 1 that list the last spatial axis first.
inline constexpr OperationCode kGridSample = code_in(Family::kResampling, 1);

// input, boxes, batch_indices, size[], scale, samples, half_pixel, maximum -> output
// Pools each box (x1, y1, x2, y2), multiplied by `scale`, of an NHWC image to `size`. The output is
// [boxes, height, width, channels]. Each cell takes the average or maximum of samples x samples points, or if
// `samples` is 0, of about one point for each pixel.
inline constexpr OperationCode kRoiAlign = code_in(Family::kResampling, 2);

}  // namespace nnemu::ops::internal
