#pragma once

#include <algorithm>
#include <cmath>

#include "runtime/operations/internal/resampling.h"

namespace nnemu::cpu::internal {

// Returns the distance from a position beyond which elements have no weight.
constexpr int interpolation_radius(ops::internal::Interpolation interpolation) {
  return interpolation == ops::internal::Interpolation::kCubic ? 2 : 1;
}

// Returns the weight of an element at a distance from the position. The filter is a triangle, or Keys' cubic
// with coefficient `a`.
inline double interpolation_weight(ops::internal::Interpolation interpolation, double distance, double a) {
  const double x = std::abs(distance);
  if (interpolation != ops::internal::Interpolation::kCubic) return std::max(1 - x, 0.0);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

}  // namespace nnemu::cpu::internal
