#pragma once

#include <cstdint>
#include <vector>

#include "emulator/models/graph/operator.h"
#include "emulator/models/lowering/emitter.h"
#include "emulator/models/operators/window.h"

// ONNX's sliding-window operators that TFLite does not have. Their images have the channels first.
namespace nnemu::source::onnx {

// MaxPool with its second output, which gives the position of each maximum in the whole input.
struct MaxPoolWithIndices {
  Window window;
  Integers size;
  // This is ONNX's `ceil_mode`, as in Pool.
  bool round_up = false;
  // If true, the indices count the first spatial axis fastest. If false, they count the last one fastest.
  bool column_major = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct LpPool {
  Window window;
  Integers size;  // If it is empty, the window covers the whole input.
  bool round_up = false;
  std::int32_t power = 2;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// MaxUnpool. Arguments: the two outputs of MaxPoolWithIndices, and optionally the shape of the output.
struct UnpoolByIndices {
  Window window;
  Integers size;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Col2Im. Arguments: the blocks as [batch, channels * block, positions], the image's sizes, the block's
// sizes.
struct ColumnsToImage {
  Window window;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// DeformConv. Arguments: x, the filter, the offsets, an optional bias, an optional mask.
struct DeformableConvolution {
  Window window;
  // The input channels are divided into this many groups, each of which has its own offsets.
  std::int32_t offset_groups = 1;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Returns the sizes that follow the first two, and throws InvalidModel if there are none.
Dimensions spatial_sizes(const Dimensions& shape);
// Gives the shape and the work of a convolution of argument 0 with argument 1.
void infer_convolution(Inference& node, const Window& window);
// Appends the four arguments with which the internal operations describe a window.
void append_window(Emitter::Arguments& arguments, const std::vector<WindowAxis>& axes);

}  // namespace nnemu::source::onnx
