#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/graph/tensor.h"

// Operators that change how the elements of their one argument are stored.
namespace nnemu::source {

// Keeps the real values, and stores them with the output's type and quantisation. This is TFLite's QUANTIZE
// and DEQUANTIZE, which also widens float16.
struct Convert {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Keeps the stored numbers, and ignores any quantisation. Fractions are cut off, and integers wrap around.
struct Cast {
  ElementType to = ElementType::kUndeclared;  // It is needed only if the output declares no type.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Keeps the bytes. A last axis is added for a narrower type, and removed for a wider one.
struct Bitcast {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Expands a sparse constant.
struct Densify {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Rounds floats to the values that a quantised tensor with this range could hold.
struct FakeQuantize {
  float min = 0;
  float max = 0;
  std::int32_t bits = 8;
  bool narrow_range = false;  // If true, the lowest integer is not used, so 8 bits give 255 values.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
