#pragma once

#include "emulator/models/tflite/lowerings/node.h"

namespace nnemu::tflite {

// The arguments of a recurrent operation, gathered in order. NNAPI has float forms only, so whatever is
// quantised is dequantised.
class FloatCell {
 public:
  // Starts with input 0. `time_major` places the batch in a sequence.
  FloatCell(const Node& node, Emitter& graph, bool time_major = false);

  // Inputs from `first` up to `last`; the absent ones are omitted.
  FloatCell& weights(std::size_t first, std::size_t last);
  // The 17 weights and biases of an LSTM cell.
  FloatCell& lstm_weights(std::size_t first);
  FloatCell& optional_sequence(std::size_t at);
  FloatCell& state(std::size_t at, std::size_t width);
  FloatCell& values(const Emitter::Arguments& more);

  // For an operation that gives the node's outputs, then the new states in order.
  void emit_sequence(OperationCode code, std::size_t outputs);
  Values emit(OperationCode code, std::size_t results);

 private:
  const Node& node_;
  Emitter& graph_;
  std::uint32_t batch_;
  Emitter::Arguments arguments_;
  std::vector<std::size_t> states_;
};

}  // namespace nnemu::tflite
