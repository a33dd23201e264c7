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
  Activation activation = Activation::kNone;  // It applies only to kAdd, kSub, kMul and kDiv.
  // This matters only for kAdd, kSub, kMul and kDiv on floats. If true, an infinite result stays infinite, as
  // in ONNX. If false, it is clamped to the finite range, as in TFLite and NNAPI. It is also clamped whenever
  // the node is lowered to NNAPI's own operations.
  bool keeps_infinities = false;
  // This matters only for comparisons of quantised int16. If true, they ignore the scales, as in TFLite.
  bool compares_stored_int16 = false;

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
  // This matters only for a condition of rank 1 with values of higher rank. If true, the condition has one
  // entry for each position along the first axis. If false, it broadcasts along the last axis, as in NumPy.
  bool condition_picks_rows = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
