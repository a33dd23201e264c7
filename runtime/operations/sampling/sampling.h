#pragma once

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// The parameters of the hashing and random sampling operations.
namespace nnemu::ops {

// The parameters of LSH_PROJECTION.
struct LshParameters {
  enum class Kind {
    kSparseOverlapping = 1,  // Outputs the bits of each hash function as one number.
    kDense = 2,              // Outputs each bit as its own element.
    kSparse = 3,             // Outputs one number for each function, in ranges that do not overlap.
  };
  Kind kind = Kind::kDense;
  std::uint32_t functions = 0;
  std::uint32_t bits = 0;  // The number of bits of each hash function.

  static Result<LshParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
