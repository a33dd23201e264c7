#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/operators/activation.h"

// Matrix products.
namespace nnemu::source {

// Arguments: x, weights of shape [units, depth], an optional bias. x is read as rows of that depth.
struct FullyConnected {
  Activation activation = Activation::kNone;
  // If true, the output has x's shape with `units` as its last dimension. If false, it is [rows, units].
  bool keep_dimensions = false;
  // True if the weights are stored in blocks of 4 rows by 16 columns, for TFLite's fastest 8-bit kernel.
  bool has_shuffled_weights = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: a, b. As in NumPy's matmul, leading dimensions broadcast and either may be a vector.
struct MatrixProduct {
  bool transpose_a = false;
  bool transpose_b = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
