#pragma once

#include <cstdint>
#include <vector>

#include "emulator/models/graph/operator.h"
#include "runtime/operations/internal/elementwise.h"
#include "runtime/operations/internal/recurrent.h"

// ONNX's recurrent layers. Their states are ordinary inputs and outputs.
namespace nnemu::source::onnx {

// RNN, GRU and LSTM. Arguments: x, the weights, the recurrent weights, and optionally the bias, the lengths,
// the hidden state, the cell state and the peepholes. It gives every hidden state, the last one, and the last
// cell state.
struct RecurrentLayer {
  struct GateActivation {
    ops::internal::UnaryFunction function{};
    float alpha = 0;
    float beta = 0;
  };
  ops::internal::RecurrentCell cell{};
  ops::internal::Direction direction{};
  // If this is above 0, it limits the inputs of the gates.
  float clip = 0;
  // If true, x is [batch, time, features]. If false, it is [time, batch, features].
  bool batch_major = false;
  std::vector<GateActivation> activations;  // If there are none, the defaults apply.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the queries, the keys, the values, and optionally the state, the logarithm of the decay, and the
// rate of the delta rule. It gives the result and the last state. Each step adds the outer product of its key
// and value to the state. The delta rule first replaces the value with rate * (value - key * state).
struct LinearAttention {
  std::int32_t query_heads = 1;
  std::int32_t key_heads = 1;
  float scale = 0;  // 0 means 1 / sqrt(the size of a head).

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// CausalConvWithState, which is depthwise. Arguments: x, the filter, an optional bias, and optionally the
// last inputs of the run before. It gives the result and its own last inputs.
struct CausalConvolution {
  bool applies_swish = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
