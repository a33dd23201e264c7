#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/operators/activation.h"

// Element-wise operators with several arguments, which broadcast as in NumPy.
namespace nnemu::source {

// Arguments: a, b.
struct Binary {
  enum class Function : std::uint8_t {
    kAdd,
    kSub,
    kMul,
    kDiv,  // A quotient of integers is rounded towards zero.
    kFloorDiv,
    kFloorMod,
    kMaximum,
    kMinimum,
    kPow,
    kPrelu,
    kSquaredDifference,
    kAtan2,
    kBitwiseAnd,
    kBitwiseXor,
    kLeftShift,
    kRightShift,
    kLogicalAnd,
    kLogicalOr,
    // The comparisons come last.
    kEqual,
    kNotEqual,
    kLess,
    kLessEqual,
    kGreater,
    kGreaterEqual,
  };
  Function function = Function::kAdd;
  Activation activation = Activation::kNone;  // Only for the first four functions.
  bool keeps_infinities =
      false;  // ONNX keeps them. TFLite and NNAPI clamp float results to the finite range.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Adds any number of arguments.
struct AddN {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the condition, the values where it holds, the values where it does not.
struct Select {
  bool condition_picks_rows = false;  // A condition of rank 1 runs along the first axis and not the last.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
