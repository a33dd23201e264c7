#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/operators/activation.h"
#include "emulator/models/operators/window.h"

// Pooling over one to three spatial axes.
namespace nnemu::source {

// Arguments: x.
struct Pool {
  enum class Function : std::uint8_t {
    kAverage,
    kMax,
    kL2,  // The root of the mean square.
  };
  Function function = Function::kAverage;
  Window window;
  Integers size;  // If it is empty, the window covers the whole input.
  Activation activation = Activation::kNone;
  // ONNX's `ceil_mode`. If true, a last window that runs past the padded input is kept, unless it starts
  // after the input.
  bool round_up = false;
  // If true, an average counts padding as zeros. If false, it covers only the elements of the input.
  bool counts_padding = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// MediaPipe's MaxPoolingWithArgmax2D. Its second output is the position of each maximum within its window.
struct MaxPoolWithPositions {
  Window window;
  Integers size;
  Activation activation = Activation::kNone;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// MediaPipe's MaxUnpooling2D. Arguments: the two outputs of MaxPoolWithPositions.
struct MaxUnpool {
  Window window;
  Integers size;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
