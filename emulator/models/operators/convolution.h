#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/operators/activation.h"
#include "emulator/models/operators/window.h"

// Convolutions over one to three spatial axes.
namespace nnemu::source {

// The order of a filter's axes. O is the output channels, I the input channels and S the spatial axes. In a
// grouped convolution, I counts the input channels of one group, and O all the output channels. In a grouped
// transposed convolution it is the other way round.
enum class FilterLayout : std::uint8_t {
  kOSI,        // TFLite's CONV_2D and TRANSPOSE_CONV.
  kDepthwise,  // TFLite's DEPTHWISE_CONV_2D, which is [1, S, O] with one group for each input channel.
  kSIO,        // TFLite's CONV_3D.
  kSOI,        // TFLite's CONV_3D_TRANSPOSE.
  kOIS,        // ONNX's Conv.
  kIOS,        // ONNX's ConvTranspose.
};

// A filter's shape, split according to its layout.
struct FilterShape {
  std::uint32_t outputs = 1;
  Dimensions spatial;
  std::uint32_t inputs = 1;

  static FilterShape of(const Dimensions& shape, FilterLayout layout);
};

// Arguments: x, the filter, an optional bias. The number of groups follows from the shapes.
struct Convolution {
  Window window;
  FilterLayout filter_layout = FilterLayout::kOSI;
  Activation activation = Activation::kNone;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the filter, an optional bias, and optionally the whole shape of the output, as TFLite gives
// it. That argument takes precedence over `output_sizes`. With neither, the size follows from the window.
struct TransposedConvolution {
  Window window;
  FilterLayout filter_layout = FilterLayout::kOSI;
  Activation activation = Activation::kNone;
  std::int32_t groups = 1;
  Integers output_padding;  // Extra positions at the end of each spatial axis.
  // ONNX's attribute `output_shape`, which has one size for each spatial axis. If it is not empty, the
  // padding is worked out from it.
  Integers output_sizes;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
