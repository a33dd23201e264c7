#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"

// Operators that resize or rearrange images whose channels come last.
namespace nnemu::source {

// Arguments: x, the new height and width.
struct Resize {
  enum class Method : std::uint8_t { kBilinear, kNearest };
  Method method = Method::kBilinear;
  bool align_corners = false;
  bool half_pixel_centers = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// MediaPipe's Resampler. Arguments: an image, and the (x, y) position at which to sample each output pixel.
struct Resample {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct SpaceToDepth {
  std::int32_t block_size = 1;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct DepthToSpace {
  std::int32_t block_size = 1;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the block's sizes, the paddings.
struct SpaceToBatch {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the block's sizes, the crops.
struct BatchToSpace {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
