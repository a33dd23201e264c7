#pragma once

#include "runtime/operations/image/window.h"

namespace nnemu::ops {

// The parameters of RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR.
struct ResizeParameters {
  ImageShape input;
  ImageShape output;
  bool nchw = false;
  bool align_corners = false;
  bool half_pixel = false;

  static Result<ResizeParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
