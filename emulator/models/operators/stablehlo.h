#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include "emulator/models/graph/graph.h"
#include "emulator/models/graph/operator.h"
#include "emulator/models/graph/shapes.h"
#include "runtime/operations/internal/reduction.h"

// The general operators of StableHLO, as its specification defines them.
namespace nnemu::source {

// Relates a tensor of slices to the tensor that they are cut from, and to the indices at which they start.
struct SliceLayout {
  Integers window_axes;     // The axes of the slices that run within one slice. The others pick a start.
  Integers collapsed_axes;  // The axes of the whole tensor that a slice has size 1 in, and leaves out.
  Integers index_axes;      // The axis of the whole tensor that each coordinate of a start refers to.
  std::int32_t index_vector_axis = 0;  // The axis of the indices that lists the coordinates.
};

// Arguments: the whole tensor, indices. A start is clamped so that its slice fits.
struct GatherSlices {
  SliceLayout layout;
  Integers slice_sizes;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the whole tensor, indices, the slices. Elements that fall outside the tensor are dropped.
struct ScatterSlices {
  SliceLayout layout;
  SubgraphIndex combiner{};  // It is either a single operator, or returns its second input.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the input, the initial value, then the window's sizes, strides and dilations, the input's
// dilations, and its paddings before and after each axis in turn. The last four may be omitted or empty.
struct ReduceWindow {
  ops::internal::Reduction reduction = ops::internal::Reduction::kSum;
  std::optional<SubgraphIndex> combiner;  // It is a single operator, and takes the place of `reduction`.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the number of a branch, then the inputs of the branches. A number out of range picks the last.
struct Case {
  static constexpr bool kHasSideEffects = true;
  std::vector<SubgraphIndex> branches;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
