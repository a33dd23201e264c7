#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/operators/activation.h"

// Operators that scale their one argument along an axis.
namespace nnemu::source {

struct Softmax {
  // The input is multiplied by this before the exponential is taken.
  float beta = 1;
  std::int32_t axis = -1;
  bool logarithm = false;  // If true, it gives the logarithm of each probability.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Works along the last axis.
struct L2Normalization {
  Activation activation = Activation::kNone;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Divides each element by (bias + alpha * the sum of the squares within `radius`) ^ beta.
struct LocalResponseNormalization {
  std::int32_t radius = 0;
  float bias = 0;
  float alpha = 0;
  float beta = 0;
  std::int32_t axis = -1;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
