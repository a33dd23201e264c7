#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/graph/shapes.h"
#include "emulator/models/operators/activation.h"

// Operators that reshape, reorder, join, repeat or pad.
namespace nnemu::source {

// Arguments: x, and optionally the shape, in which one size may be -1.
struct Reshape {
  Integers new_shape;  // It is used unless argument 1 is a list of integers.
  // If true, a size of 0 stands for x's size on that axis, as in ONNX. If false, it makes the axis empty.
  bool zero_copies_size = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives its argument unchanged.
struct Identity {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, and optionally the axes. With no axes it removes every dimension of 1.
struct Squeeze {
  Integers axes;  // They are used if argument 1 is omitted.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the positions of the new axes in the output.
struct ExpandDimensions {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the permutation. If that is omitted, the axes are reversed.
struct Transpose {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct Concatenate {
  std::int32_t axis = 0;
  Activation activation = Activation::kNone;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Stacks its arguments along a new axis.
struct Pack {
  std::int32_t axis = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the number of copies along each axis.
struct Tile {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, a shape. The two broadcast against each other.
struct Broadcast {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: a shape, one value.
struct Fill {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the counts before and after each axis with shape [rank, 2], an optional value.
struct Pad {
  enum class Mode : std::uint8_t {
    kConstant,
    kReflect,    // It mirrors without repeating the edge.
    kSymmetric,  // It mirrors and repeats the edge.
  };
  Mode mode = Mode::kConstant;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the axes.
struct Reverse {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the distance between neighbours on each axis, the value that fills the gaps, and optionally
// paddings as for Pad, which may be negative.
struct Dilate {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
