#pragma once

#include <cstdint>
#include <limits>

#include "emulator/models/graph/operator.h"

// Operators that give or consume shapes, and whose results are usually constants.
namespace nnemu::source {

// Gives the dimensions of its argument from `first` up to `last`, which count as in a Python slice.
struct Shape {
  std::int32_t first = 0;
  std::int32_t last = std::numeric_limits<std::int32_t>::max();

  void infer(Inference& node) const;
};

struct Rank {
  void infer(Inference& node) const;
};

// Arguments: two shapes. It gives the shape to which they broadcast.
struct BroadcastShapes {
  void infer(Inference& node) const;
};

struct ZerosLike {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the first value, the limit, the step.
struct Range {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
