#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "runtime/operations/internal/movement.h"

// ONNX's operators that reshape, slice, pad or rearrange a tensor.
namespace nnemu::source::onnx {

// Makes a matrix, whose rows span the axes before `axis`.
struct Flatten {
  std::int32_t axis = 1;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives the number of elements of its argument.
struct Size {
  void infer(Inference& node) const;
};

// Arguments: x, the starts, the ends, optional axes, optional steps.
struct SliceAxes {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// SplitToSequence. Its readers take their parts straight from its input, so it does nothing itself.
struct DeferredSplit {
  std::int32_t axis = 0;
  bool keep_dimensions = true;  // It matters only if no sizes are given.

  void infer(Inference& node) const;
};

// SequenceAt, on the result of a DeferredSplit. Arguments: x, optionally one size or a size for each part,
// and the position of the part.
struct PartOfSplit {
  DeferredSplit split;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the widths before each axis and then those after, an optional value, optional axes. A
// negative width crops.
struct PadAxes {
  ops::internal::PadMode mode = ops::internal::PadMode::kConstant;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the new sizes, optional axes.
struct CenterCropPad {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Trilu. Arguments: the matrices, and optionally a diagonal k, which defaults to 0.
struct Triangle {
  // If true, it keeps the elements where column - row >= k. If false, it keeps those where it is <= k.
  bool upper = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives a matrix of its argument's shape, with ones on one diagonal.
struct EyeLike {
  // The ones are where column - row equals this number.
  std::int32_t diagonal = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// DepthToSpace and SpaceToDepth, for images whose channels come first.
struct PixelShuffle {
  std::int32_t block_size = 1;
  // True for DepthToSpace, and false for SpaceToDepth.
  bool to_space = true;
  // If true, the channel axis is read as [channel, block row, block column], which is ONNX's mode "CRD". If
  // false, it is read as [block row, block column, channel].
  bool blocks_are_innermost = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
