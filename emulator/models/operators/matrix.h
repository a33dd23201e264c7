#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/operators/activation.h"

// Matrix products.
namespace nnemu::source {

// Arguments: x, weights of shape [units, depth], an optional bias. x is read as rows of that depth.
struct FullyConnected {
  Activation activation = Activation::kNone;
  bool keep_dimensions = false;       // The output has x's leading dimensions, and not [rows, units].
  bool has_shuffled_weights = false;  // They are in the order of TFLite's 4x16 kernel.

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
