#pragma once

#include <string>

#include "emulator/models/graph/operator.h"
#include "runtime/operations/internal/elementwise.h"

// ONNX's element-wise operators that TFLite does not have.
namespace nnemu::source::onnx {

struct UnaryMath {
  ops::internal::UnaryFunction function{};
  // These are the parameters of `function`, whose meanings are given with UnaryFunction.
  float alpha = 0;
  float beta = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Combines any number of arguments from left to right. They broadcast as in NumPy.
struct Combine {
  ops::internal::BinaryFunction function{};
  bool averages = false;  // If true, the result is divided by the number of arguments.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, an optional lower bound, an optional upper bound.
struct Clip {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// IsNaN and IsInf. The result is true for the kinds of number that are chosen here.
struct IsSpecial {
  bool nan = false;
  bool positive_infinity = false;
  bool negative_infinity = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, an optional ratio, an optional flag for training. It gives x, and a mask that keeps it all.
struct Dropout {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// A node that has the shapes and the work of `rule`, if there is one, but whose values cannot be computed.
struct TimingOnly {
  static constexpr bool kHasSideEffects = true;  // This keeps its results from being taken for constants.
  Operator rule;
  std::string reason;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
