#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// The parameters of the recurrent operations. None keeps state: it comes in as inputs and leaves as outputs.
namespace nnemu::ops {

// The values are the C API's.
enum class CellActivation : std::int32_t { kNone, kRelu, kRelu1, kRelu6, kTanh, kSignBit, kLogistic };

// Where a tensor is among an operation's inputs. Empty if it is omitted, or the operation has no such input.
using InputPosition = std::optional<std::size_t>;

// A sum of weighted inputs for each unit of a cell.
struct Gate {
  InputPosition input_weights;      // [units, width of the input]
  InputPosition recurrent_weights;  // [units, width of the output]
  InputPosition auxiliary_weights;  // [units, width of the auxiliary input]
  InputPosition bias;               // [units], as are the two below.
  InputPosition peephole;
  InputPosition norm_weights;
};

// An LSTM's gates in the order of its inputs. An RNN has only the first.
enum GateIndex : std::size_t { kInputGate, kForgetGate, kCellGate, kOutputGate, kGateCount };

// A cell, and the sequence that it reads.
struct RecurrentLayer {
  std::size_t input = 0;
  InputPosition auxiliary_input;                      // Only if the gates weigh it.
  std::array<std::optional<Gate>, kGateCount> gates;  // An LSTM with no input gate uses 1 - the forget gate.
  InputPosition projection_weights;
  InputPosition projection_bias;
  std::size_t hidden_state = 0;
  InputPosition cell_state;  // Only an LSTM has one.
  std::uint32_t units = 0;
  std::uint32_t width = 0;  // Of the output and the hidden state.

  std::size_t gate_count() const;
};

// RNN, LSTM, their sequence forms, and QUANTIZED_LSTM. `decode` checks every shape.
struct RecurrentParameters {
  std::vector<RecurrentLayer> layers;  // A second one runs from the last step to the first.
  std::uint32_t steps = 1;
  std::uint32_t batches = 0;
  bool time_major = true;  // Sequences are [steps, batches, width], not [batches, steps, width].
  bool merge = false;      // The layers' outputs stand side by side in one tensor.
  CellActivation activation = CellActivation::kTanh;
  float cell_clip = 0;  // For both, 0 is none.
  float projection_clip = 0;

  static Result<RecurrentParameters> decode(const OperationView& operation);
};

// QUANTIZED_LSTM.
struct QuantizedLstmParameters : RecurrentParameters {
  std::array<float, kGateCount> gate_scales{};  // Of each gate's sums, before any normalisation.
  std::int32_t hidden_zero_point = 0;           // Of the cell's output, before any projection.
  float hidden_scale = 0;
  int cell_exponent = 0;  // The cell state's scale is 2 to this power, from -15 to -9.

  static Result<QuantizedLstmParameters> decode(const OperationView& operation);
};

// The inputs of QUANTIZED_16BIT_LSTM. Each of the first three is followed by those of the other gates.
struct Lstm16Inputs {
  static constexpr std::size_t kInputWeights = 1;
  static constexpr std::size_t kRecurrentWeights = 5;
  static constexpr std::size_t kBiases = 9;
  static constexpr std::size_t kCellState = 13;
  static constexpr std::size_t kHiddenState = 14;
};

// SVDF.
struct SvdfParameters {
  std::uint32_t batches = 0;
  std::uint32_t units = 0;
  std::uint32_t rank = 0;    // Filters for each unit.
  std::uint32_t memory = 0;  // Steps that a filter remembers.
  CellActivation activation = CellActivation::kNone;

  static Result<SvdfParameters> decode(const OperationView& operation);
};

Result<CellActivation> decode_cell_activation(const OperandView& input);

}  // namespace nnemu::ops
