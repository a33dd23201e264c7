#pragma once

#include <cstdint>
#include "emulator/models/graph/operator.h"
#include "runtime/operations/internal/indexing.h"

// Operators that build a tensor by combining values at given indices.
namespace nnemu::source {

// Arguments: indices, updates, the shape. The result starts as zeros, and updates at the same index add up.
struct ScatterIntoZeros {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: indices, the shape, the values or one for all indices, the value everywhere else.
struct SparseToDense {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: data, the segment of each of its slices, and optionally the number of segments. Without that
// number, the last segment listed is the last of the result. A slice with a negative segment is left out.
struct ReduceSegments {
  ops::internal::ScatterMode mode = ops::internal::ScatterMode::kAdd;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: rows of the table, their positions in a sparse tensor, its shape, their weights, the table. The
// weighted rows are combined along the last axis of the sparse tensor.
struct SparseEmbeddingLookup {
  enum class Combiner : std::uint8_t {
    kSum,
    kMean,           // The sum is divided by that of the weights.
    kRootOfSquares,  // The sum is divided by the Euclidean norm of the weights.
  };
  Combiner combiner = Combiner::kSum;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
