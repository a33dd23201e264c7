#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

#include "runtime/core/status.h"

namespace nnemu::cpu {

// A box regression, as in Faster R-CNN. The shift is in units of the box's size, and the change of size is a
// logarithm.
struct BoxDelta {
  float x;
  float y;
  float width;
  float height;

  static BoxDelta at(const float* values) { return {values[0], values[1], values[2], values[3]}; }
};

struct Box {
  float x1;
  float y1;
  float x2;
  float y2;

  static Box at(const float* corners) { return {corners[0], corners[1], corners[2], corners[3]}; }

  // Applies `delta` to the box with that centre and size.
  static Box decoded(float x, float y, float width, float height, const BoxDelta& delta) {
    const float centre_x = x + delta.x * width;
    const float centre_y = y + delta.y * height;
    const float half_width = width * std::exp(delta.width) / 2;
    const float half_height = height * std::exp(delta.height) / 2;
    return {centre_x - half_width, centre_y - half_height, centre_x + half_width, centre_y + half_height};
  }

  float width() const { return x2 - x1; }
  float height() const { return y2 - y1; }
  float area() const { return width() * height(); }
  float centre_x() const { return (x1 + x2) / 2; }
  float centre_y() const { return (y1 + y2) / 2; }

  // Applies `delta` and clips the result to an image whose size is (height, width).
  Box moved_within(const BoxDelta& delta, const float* image_size) const {
    const Box box = decoded(centre_x(), centre_y(), width(), height(), delta);
    const auto clip = [](float value, float size) { return std::min(std::max(value, 0.0F), size); };
    return {clip(box.x1, image_size[1]), clip(box.y1, image_size[0]), clip(box.x2, image_size[1]),
            clip(box.y2, image_size[0])};
  }

  void write(float* corners) const {
    std::ranges::copy(std::initializer_list<float>{x1, y1, x2, y2}, corners);
  }
};

// Returns NaN if neither box has any area.
inline float intersection_over_union(const Box& a, const Box& b) {
  const float width = std::max(std::min(a.x2, b.x2) - std::max(a.x1, b.x1), 0.0F);
  const float height = std::max(std::min(a.y2, b.y2) - std::max(a.y1, b.y1), 0.0F);
  const float intersection = width * height;
  return intersection / (a.area() + b.area() - intersection);
}

// Returns OP_FAILED, naming the input, if the corners of any box are out of order or NaN.
inline Status check_boxes(std::span<const float> corners, std::string_view name) {
  for (std::size_t index = 0; index < corners.size() / 4; ++index) {
    const Box box = Box::at(&corners[4 * index]);
    if (box.x1 <= box.x2 && box.y1 <= box.y2) continue;
    return op_failed("box {} of {} is ({}, {}, {}, {}); its corners must be in order", index, name, box.x1,
                     box.y1, box.x2, box.y2);
  }
  return {};
}

}  // namespace nnemu::cpu
