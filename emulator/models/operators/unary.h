#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"

// Element-wise operators with one argument.
namespace nnemu::source {

struct Unary {
  enum class Function : std::uint8_t {
    kAbs,
    kNeg,
    kSign,
    kSquare,
    kFloor,
    kCeil,
    kRound,  // Halves go to the even neighbour.
    kRelu,
    kRelu1,
    kRelu6,
    kRelu0To1,
    kHardSwish,
    kLogicalNot,
    // The rest count as transcendental work.
    kExp,
    kLog,
    kSin,
    kCos,
    kSqrt,
    kRsqrt,
    kLogistic,
    kTanh,
  };
  Function function = Function::kAbs;
  // This matters only for kExp, kLog and kRsqrt on quantised int16. If true, they interpolate in a table, as
  // in TFLite. Where the function is steep, that result is thousands of steps from the exact one.
  bool interpolates_int16 = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct LeakyRelu {
  float alpha = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct Elu {
  float alpha = 1;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct Gelu {
  // If true, it uses the tanh approximation. If false, it uses the error function.
  bool approximate = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
