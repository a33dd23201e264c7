#pragma once

#include "runtime/operations/activation.h"
#include "runtime/operations/image/window.h"

namespace nnemu::ops {

// The parameters of AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D.
struct PoolParameters {
  Window window;
  Activation activation = Activation::kNone;

  static Result<PoolParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
