#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"

// Operators that slice, split or update parts of a tensor.
namespace nnemu::source {

// Arguments: x, the first positions, the sizes. A size of -1 means all that is left.
struct Slice {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, begins, ends, strides. Their entries are those of a Python subscript, and each mask has one
// bit for each entry.
struct StridedSlice {
  // A set bit in these two masks ignores that entry's begin or end, as an empty bound does in Python.
  std::int32_t begin_mask = 0;
  std::int32_t end_mask = 0;
  std::int32_t ellipsis_mask = 0;
  std::int32_t new_axis_mask = 0;
  // A set bit makes the entry a single index, which removes its axis from the result.
  std::int32_t shrink_axis_mask = 0;
  bool ends_are_offsets = false;  // If true, each end is relative to its begin.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the axis, and optionally the sizes, of which one may be -1. Without sizes the parts are
// equal, except that the last may be smaller.
struct Split {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives one output for each position along the axis, without that axis.
struct Unpack {
  std::int32_t axis = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the update, its first positions, which are clamped so that it fits.
struct UpdateSlice {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
