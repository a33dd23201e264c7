// The kernel of HEATMAP_MAX_KEYPOINT. It finds the peak of each heat map, and refines its position by fitting
// a quadratic to the neighbouring cells.

#include <algorithm>
#include <cmath>

#include "cpu_ref/detection/box.h"
#include "cpu_ref/detection/groups.h"

namespace nnemu::cpu::detection {
namespace {

// One channel of a square image.
struct HeatMap {
  const float* values;
  std::ptrdiff_t side;
  std::ptrdiff_t channels;

  // Returns a cell. An index just outside the map is mirrored about the edge.
  float at(std::ptrdiff_t row, std::ptrdiff_t column) const {
    const auto mirrored = [&](std::ptrdiff_t index) { return index == side ? side - 2 : std::abs(index); };
    return values[(mirrored(row) * side + mirrored(column)) * channels];
  }

  std::ptrdiff_t hottest_cell() const {
    std::ptrdiff_t best = 0;
    for (std::ptrdiff_t cell = 1; cell < side * side; ++cell) {
      if (values[cell * channels] > values[best * channels]) best = cell;
    }
    return best;
  }
};

struct Peak {
  float score;
  float x;  // The position is a fraction of the map's side.
  float y;
};

// Refines the highest cell with one step of Newton's method.
Peak find_peak(const HeatMap& map, float flatness) {
  const std::ptrdiff_t cell = map.hottest_cell();
  const std::ptrdiff_t row = cell / map.side;
  const std::ptrdiff_t column = cell % map.side;
  const auto near = [&](int down, int right) { return map.at(row + down, column + right); };
  const float slope_x = (near(0, 1) - near(0, -1)) / 2;
  const float slope_y = (near(1, 0) - near(-1, 0)) / 2;
  const float curve_xx = near(0, -1) - 2 * near(0, 0) + near(0, 1);
  const float curve_yy = near(-1, 0) - 2 * near(0, 0) + near(1, 0);
  const float curve_xy = (near(1, 1) - near(1, -1) - near(-1, 1) + near(-1, -1)) / 4;

  float x = 0;
  float y = 0;
  const float determinant = curve_xx * curve_yy - curve_xy * curve_xy;
  if (std::abs(determinant) >= flatness * (1 + curve_xx * curve_yy)) {
    x = (curve_xy * slope_y - curve_yy * slope_x) / determinant;
    y = (curve_xy * slope_x - curve_xx * slope_y) / determinant;
    constexpr float kLongestStep = 1.5F;
    const float damping = kLongestStep / std::max({std::abs(x), std::abs(y), kLongestStep});
    x *= damping;
    y *= damping;
  }
  const float curve = curve_xx * x * x + 2 * curve_xy * x * y + curve_yy * y * y;
  const auto side = static_cast<float>(map.side);
  return {near(0, 0) + slope_x * x + slope_y * y + curve / 2, (static_cast<float>(column) + x + 0.5F) / side,
          (static_cast<float>(row) + y + 0.5F) / side};
}

// The inputs are the heat maps [boxes, side, side, keypoints] and the boxes. The outputs are each keypoint's
// score and its (x, y) in the coordinates of the boxes.
Status find_keypoints(const KernelCall& call, float flatness) {
  NNEMU_TRY(check_boxes(values_of<float>(call.inputs[1]), "boxes"));
  const std::ptrdiff_t side = call.inputs[0].dimension(1);
  const std::ptrdiff_t keypoints = call.inputs[0].dimension(3);
  float* scores = call.output<float>(0);
  float* points = call.output<float>(1);
  for (std::size_t index = 0; index < call.inputs[0].dimension(0); ++index) {
    const Box box = Box::at(call.input<float>(1) + 4 * index);
    const float* maps = call.input<float>(0) + index * side * side * keypoints;
    for (std::ptrdiff_t keypoint = 0; keypoint < keypoints; ++keypoint) {
      const Peak peak = find_peak({maps + keypoint, side, keypoints}, flatness);
      *scores++ = peak.score;
      *points++ = box.x1 + box.width() * peak.x;
      *points++ = box.y1 + box.height() * peak.y;
    }
  }
  return {};
}

}  // namespace

KernelMaker keypoint_finder(float flatness) {
  return [flatness](const KernelSpec&) -> Result<Kernel> {
    return [flatness](const KernelCall& call) { return find_keypoints(call, flatness); };
  };
}

}  // namespace nnemu::cpu::detection
