#pragma once

#include "runtime/operations/activation.h"
#include "runtime/operations/image/window.h"

namespace nnemu::ops {

// The parameters of CONV_2D, DEPTHWISE_CONV_2D, GROUPED_CONV_2D and TRANSPOSE_CONV_2D.
struct ConvolutionParameters {
  // In a transposed convolution the window slides over the output, and each input pixel adds to a whole
  // window.
  Window window;
  // Each group of input channels produces its own range of output channels. In a depthwise convolution, each
  // input channel is a group.
  std::uint32_t groups = 1;
  Activation activation = Activation::kNone;

  static Result<ConvolutionParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
