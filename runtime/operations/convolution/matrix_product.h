#pragma once

#include "runtime/operations/activation.h"
#include "runtime/operations/definition.h"

namespace nnemu::ops {

// [rows, depth] times [depth, columns].
struct MatrixSizes {
  std::uint32_t rows = 0;
  std::uint32_t depth = 0;
  std::uint32_t columns = 0;
};

struct FullyConnectedParameters {
  MatrixSizes sizes;
  Activation activation = Activation::kNone;

  static Result<FullyConnectedParameters> decode(const OperationView& operation);
};

struct BatchMatmulParameters {
  MatrixSizes sizes;
  Dimensions batches;  // The output's leading dimensions. Where an input has 1 instead, it is repeated.
  bool transpose_a = false;
  bool transpose_b = false;

  static Result<BatchMatmulParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
