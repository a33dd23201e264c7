#pragma once

#include <cstdint>
#include <optional>

#include "emulator/models/graph/operator.h"
#include "runtime/operations/internal/indexing.h"

// ONNX's operators that read, write or find elements by index. A negative index counts from the end.
namespace nnemu::source::onnx {

// Arguments: x, the indices. For a matrix and axis 0, output[i][j] = x[indices[i][j]][j].
struct GatherElements {
  std::int32_t axis = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// GatherND. Arguments: x, and indices whose last axis holds coordinates.
struct BatchedGatherNd {
  std::int32_t batch_dimensions = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// ScatterElements if it has an axis, and ScatterND if not. Arguments: x, the indices, the updates.
struct Scatter {
  std::optional<std::int32_t> axis;
  ops::internal::ScatterMode mode = ops::internal::ScatterMode::kReplace;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// TensorScatter. Arguments: the cache, the update, and optionally where it starts in each batch.
struct UpdateCache {
  std::int32_t axis = -2;
  // If true, an update that runs past the end of the axis continues at its start.
  bool wraps_around = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the indices, the depth, and a pair that holds the values for "off" and "on".
struct OneHotFromPair {
  std::int32_t axis = -1;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// The sizes of the results of the remaining operators depend on their data. They are timed with the largest
// possible size.

// Gives the coordinates of the elements that are not zero, with one row for each axis.
struct NonZero {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, and a flag for each position along the axis, or without an axis for each element.
struct Compress {
  std::optional<std::int32_t> axis;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives the distinct elements or slices, their first positions, the inverse positions and the counts.
struct UniqueSlices {
  std::optional<std::int32_t> axis;
  bool sorted = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// NonMaxSuppression. Arguments: the boxes, the scores, and optionally the maximum number to select for each
// class, the overlap threshold and the score threshold.
struct SelectBoxes {
  bool centered = false;  // If true, a box is a centre and a size. If false, it is two corners.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
