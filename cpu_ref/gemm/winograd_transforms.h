#pragma once

#include <cstddef>

#include "cpu_ref/math/activation_range.h"

namespace nnemu::cpu {

// A tile of 2x2 outputs reads 4x4 pixels, and each of its transforms has as many points.
inline constexpr std::size_t kWinogradPoints = 16;

// The loops that transform all channels of one tile. Pixels are listed line by line, and adjacent points are
// `point_step` floats apart.
struct WinogradTransforms {
  void (*input)(const float* const* pixels, std::size_t channels, float* points, std::size_t point_step);
  // It adds the bias, which may be null, and clamps the results.
  void (*output)(const float* points, std::size_t point_step, const float* bias, Range<float> range,
                 std::size_t channels, float* const* pixels);
};

WinogradTransforms choose_winograd_transforms();

}  // namespace nnemu::cpu
