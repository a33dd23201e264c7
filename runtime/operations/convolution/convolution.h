#pragma once

#include "runtime/operations/activation.h"
#include "runtime/operations/image/window.h"

namespace nnemu::ops {

// CONV_2D, DEPTHWISE_CONV_2D, GROUPED_CONV_2D and TRANSPOSE_CONV_2D.
struct ConvolutionParameters {
  // A transposed convolution's window slides over its output instead, and each input adds to all of it.
  Window window;
  // Each group of input channels feeds its own share of the output's. Depthwise, a group is one channel.
  std::uint32_t groups = 1;
  Activation activation = Activation::kNone;

  static Result<ConvolutionParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
