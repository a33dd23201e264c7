#pragma once

#include <cstdint>
#include "emulator/models/graph/operator.h"

// Operators on complex numbers.
namespace nnemu::source {

// Arguments: real numbers, two lengths. Transforms the last two axes, after cutting them or padding them with
// zeros to those lengths. The last axis keeps only its first length / 2 + 1 frequencies.
struct RealFourierTransform2D {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives one real number for each complex one.
struct ComplexToReal {
  enum class Function : std::uint8_t { kRealPart, kImaginaryPart, kMagnitude };
  Function function = Function::kRealPart;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
