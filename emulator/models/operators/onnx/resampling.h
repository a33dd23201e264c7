#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "runtime/operations/internal/resampling.h"

// ONNX's operators that interpolate between the elements of an image, whose channels come first.
namespace nnemu::source::onnx {

// Resize and Upsample. Arguments: x, an optional region, the scales or else the sizes, optional axes.
struct ResizeAxes {
  ops::internal::Interpolation interpolation{};
  ops::internal::ResizeCoordinates coordinates{};
  ops::internal::NearestRounding rounding{};
  ops::internal::AspectPolicy aspect_policy{};
  bool antialias = false;
  bool exclude_outside = false;
  float cubic_coefficient = -0.75F;
  // This is the result for a position of the region that lies outside the input.
  float outside_value = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, and a grid of coordinates from -1 to 1.
struct GridSample {
  ops::internal::Interpolation interpolation{};
  ops::internal::GridPadding padding{};
  // If true, -1 and 1 are the centres of the corner pixels. If false, they are those pixels' outer edges.
  bool align_corners = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Makes the grid for GridSample. Arguments: an affine matrix for each image, the shape of the images.
struct AffineGrid {
  // This means the same as in GridSample.
  bool align_corners = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the boxes, the image that each box belongs to.
struct RoiAlign {
  // Each box is pooled to `height` by `width` cells.
  std::int32_t height = 1;
  std::int32_t width = 1;
  // The boxes' coordinates are multiplied by this to give pixels of x.
  float scale = 1;
  // The number of points sampled along each side of a cell. With 0 there is about one for each pixel.
  std::int32_t samples = 0;
  bool half_pixel = true;
  // If true, a cell is the maximum of its samples. If false, it is their average.
  bool takes_maximum = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
