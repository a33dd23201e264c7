#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// The parameters of the recurrent operations. They keep no state: it is passed in as inputs and returned as
// outputs.
namespace nnemu::ops {

// The values match the C API.
enum class CellActivation : std::int32_t { kNone, kRelu, kRelu1, kRelu6, kTanh, kSignBit, kLogistic };

// A tensor's position among an operation's inputs. It is empty if the input is omitted or does not exist.
using InputPosition = std::optional<std::size_t>;

// The tensors of one LSTM or RNN gate, which computes a weighted sum of its inputs for each unit.
struct Gate {
  InputPosition input_weights;      // [units, width of the input]
  InputPosition recurrent_weights;  // [units, width of the output]
  InputPosition auxiliary_weights;  // [units, width of the auxiliary input]
  InputPosition bias;               // [units], like the peephole and norm weights
  InputPosition peephole;
  InputPosition norm_weights;
};

// An LSTM's gates, in the order of its inputs. An RNN has only the first.
enum GateIndex : std::size_t { kInputGate, kForgetGate, kCellGate, kOutputGate, kGateCount };

// A recurrent cell and the sequence that it reads.
struct RecurrentLayer {
  // The position of the input that holds this layer's sequence.
  std::size_t input = 0;
  // It is set only if the gates have weights for it.
  InputPosition auxiliary_input;
  // An LSTM without an input gate (CIFG) uses 1 minus the forget gate instead.
  std::array<std::optional<Gate>, kGateCount> gates;
  InputPosition projection_weights;
  InputPosition projection_bias;
  // The position of the input that holds the initial hidden state.
  std::size_t hidden_state = 0;
  InputPosition cell_state;  // Only an LSTM has a cell state.
  std::uint32_t units = 0;
  std::uint32_t width = 0;  // The width of the output and of the hidden state.

  std::size_t gate_count() const;
};

// The parameters of RNN, LSTM, their sequence forms and QUANTIZED_LSTM. `decode` checks every shape.
struct RecurrentParameters {
  std::vector<RecurrentLayer> layers;  // A second layer runs backwards, from the last step to the first.
  std::uint32_t steps = 1;
  std::uint32_t batches = 0;
  // If this is set, sequences are [steps, batches, width]. Otherwise they are [batches, steps, width].
  bool time_major = true;
  bool merge = false;  // The layers' outputs are concatenated into one tensor.
  CellActivation activation = CellActivation::kTanh;
  float cell_clip = 0;  // For both clips, 0 means no clipping.
  float projection_clip = 0;

  static Result<RecurrentParameters> decode(const OperationView& operation);
};

// The parameters of QUANTIZED_LSTM.
struct QuantizedLstmParameters : RecurrentParameters {
  // The scale of each gate's sums, before any normalisation.
  std::array<float, kGateCount> gate_scales{};
  // The quantisation of the cell's output, before any projection.
  std::int32_t hidden_zero_point = 0;
  float hidden_scale = 0;
  int cell_exponent = 0;  // The cell state's scale is 2 to this power, from -15 to -9.

  static Result<QuantizedLstmParameters> decode(const OperationView& operation);
};

// The input positions of QUANTIZED_16BIT_LSTM. Weights and biases take four positions each, one for each
// gate.
struct Lstm16Inputs {
  static constexpr std::size_t kInputWeights = 1;
  static constexpr std::size_t kRecurrentWeights = 5;
  static constexpr std::size_t kBiases = 9;
  static constexpr std::size_t kCellState = 13;
  static constexpr std::size_t kHiddenState = 14;
};

// The parameters of SVDF.
struct SvdfParameters {
  std::uint32_t batches = 0;
  std::uint32_t units = 0;
  std::uint32_t rank = 0;    // The number of filters for each unit.
  std::uint32_t memory = 0;  // The number of time steps that a filter covers.
  CellActivation activation = CellActivation::kNone;

  static Result<SvdfParameters> decode(const OperationView& operation);
};

Result<CellActivation> decode_cell_activation(const OperandView& input);

}  // namespace nnemu::ops
