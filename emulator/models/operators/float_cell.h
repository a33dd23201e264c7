#pragma once

#include <vector>

#include "emulator/models/lowering/lowering.h"

namespace nnemu::source {

// Gathers the arguments of one of NNAPI's recurrent operations, in order. Those take only floats, so whatever
// is quantised is dequantised.
class FloatCell {
 public:
  // Starts the list with input 0. Its batch is axis 1 if `time_major` is true, and axis 0 if it is false.
  FloatCell(const Lowering& node, Emitter& emitter, bool time_major = false);

  // Adds the inputs from `first` up to `last`; the absent ones are omitted.
  FloatCell& weights(std::size_t first, std::size_t last);
  // Adds the 17 weights and biases of an LSTM cell.
  FloatCell& lstm_weights(std::size_t first);
  FloatCell& optional_sequence(std::size_t at);
  // Adds input `at` as a state of shape [batch, width].
  FloatCell& state(std::size_t at, std::size_t width);
  FloatCell& values(const Emitter::Arguments& more);

  // Emits an operation that gives the node's outputs, and then the new states in order.
  void emit_sequence(OperationCode code, std::size_t outputs);
  Values emit(OperationCode code, std::size_t results);

 private:
  const Lowering& node_;
  Emitter& emitter_;
  std::uint32_t batch_;
  Emitter::Arguments arguments_;
  std::vector<std::size_t> states_;
};

// Sets the work of a recurrent layer and the shapes of its outputs. Output i has the input's shape with
// widths[i] as its last dimension. If `merge_outputs` is true, two outputs become one of their combined
// width. The work counts each weight matrix once for each row of the input.
void infer_recurrent(Inference& node, std::vector<std::uint32_t> widths, bool merge_outputs);

}  // namespace nnemu::source
