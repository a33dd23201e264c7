#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"

// Operators that look elements up by index.
namespace nnemu::source {

// Arguments: x, the indices.
struct Gather {
  std::int32_t axis = 0;
  // The number of leading axes that x and the indices share. A negative number counts from the indices' rank.
  std::int32_t batch_dimensions = 0;
  // If true, a negative index counts from the end, as in ONNX. If false, it is out of range.
  bool allows_negative = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, and indices whose last axis holds coordinates.
struct GatherNd {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the indices, the depth, the value for "on", the value for "off".
struct OneHot {
  std::int32_t axis = -1;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the diagonals.
struct MatrixDiagonal {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the matrices, their new diagonals.
struct MatrixSetDiagonal {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the length to reverse in each batch.
struct ReverseSequence {
  std::int32_t sequence_axis = 0;
  std::int32_t batch_axis = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the row numbers, the table.
struct EmbeddingLookup {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the keys to find, the sorted keys, the table. It gives the rows, and whether each was found.
struct HashtableLookup {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the hash seeds, x, optional weights.
struct LshProjection {
  // If true, the output has one entry for each bit of each hash. If false, it has one for each hash.
  bool is_dense = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
