#pragma once

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// The parameters of the operations that hash or draw at random.
namespace nnemu::ops {

// LSH_PROJECTION.
struct LshParameters {
  enum class Kind {
    kSparseOverlapping = 1,  // The bits of each hash function as a number.
    kDense = 2,              // Each bit by itself.
    kSparse = 3,             // As the first, with a range of numbers for each function.
  };
  Kind kind = Kind::kDense;
  std::uint32_t functions = 0;
  std::uint32_t bits = 0;  // For each function.

  static Result<LshParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
