#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/operators/activation.h"

// TFLite's recurrent layers. Their arguments are in the order of the NNAPI operations of the same names, and
// their states are variable tensors.
namespace nnemu::source {

// Says how many time steps one run covers, and in which directions.
enum class Recurrence : std::uint8_t { kOneStep, kSequence, kBidirectional };

struct Rnn {
  Recurrence recurrence = Recurrence::kOneStep;
  Activation activation = Activation::kNone;
  // If true, a sequence is [time, batch, features]. If false, it is [batch, time, features].
  bool time_major = false;
  // If true, a bidirectional layer joins the results of both directions along the last axis of one output.
  bool merge_outputs = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct Svdf {
  // The number of filters that are summed into each output unit. It is not the rank of a tensor.
  std::int32_t rank = 1;
  Activation activation = Activation::kNone;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct Lstm {
  Recurrence recurrence = Recurrence::kOneStep;
  Activation activation = Activation::kNone;
  // These limit the magnitudes of the cell state and of the projected output. 0 means no limit.
  float cell_clip = 0;
  float projection_clip = 0;
  // These two mean the same as in Rnn.
  bool time_major = false;
  bool merge_outputs = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// The five-input form of LSTM. Arguments: x, the output state, the weights, the bias, the cell state.
struct BasicLstm {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
