#pragma once

#include "runtime/operations/activation.h"
#include "runtime/operations/definition.h"

namespace nnemu::ops {

// The sizes of a matrix multiplication of [rows, depth] by [depth, columns].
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
  Dimensions batches;  // It holds the output's batch dimensions. An input dimension of 1 is broadcast.
  bool transpose_a = false;
  bool transpose_b = false;

  static Result<BatchMatmulParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
