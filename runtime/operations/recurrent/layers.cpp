// Locates each layer's tensors among the inputs of an RNN or LSTM operation, and validates their shapes.

#include <algorithm>

#include "runtime/operations/input_checks.h"
#include "runtime/operations/recurrent/recurrent.h"

namespace nnemu::ops {
namespace {

// The position of the first input in each group of a layer's inputs.
struct LayerInputs {
  std::size_t weights;
  std::size_t states;
  InputPosition auxiliary_weights;
  InputPosition norm_weights;
};

// The positions of an operation's inputs. `clips` is an LSTM's cell clip, which its projection clip follows.
struct RecurrentInputs {
  std::vector<LayerInputs> layers;
  InputPosition activation;
  InputPosition clips;
  InputPosition time_major;
  InputPosition merge;
  InputPosition auxiliary_input;
};

// The positions follow the signatures in float_layers.cpp and quantized_lstms.cpp.
RecurrentInputs recurrent_inputs(OperationCode code) {
  switch (code) {
    case OperationCode::kRnn:
      return {.layers = {{1, 4}}, .activation = 5};
    case OperationCode::kUnidirectionalSequenceRnn:
      return {.layers = {{1, 4}}, .activation = 5, .time_major = 6};
    case OperationCode::kBidirectionalSequenceRnn:
      return {.layers = {{1, 4, 10}, {5, 8, 11}},
              .activation = 12,
              .time_major = 13,
              .merge = 14,
              .auxiliary_input = 9};
    case OperationCode::kLstm:
      return {.layers = {{1, 18, {}, 23}}, .activation = 20, .clips = 21};
    case OperationCode::kUnidirectionalSequenceLstm:
      return {.layers = {{1, 18, {}, 24}}, .activation = 20, .clips = 21, .time_major = 23};
    case OperationCode::kBidirectionalSequenceLstm:
      return {.layers = {{1, 35, 40, 53}, {18, 37, 44, 57}},
              .activation = 48,
              .clips = 49,
              .time_major = 52,
              .merge = 51,
              .auxiliary_input = 39};
    default:
      NNEMU_ASSERT(code == OperationCode::kQuantizedLstm);
      return {.layers = {{1, 18, {}, 20}}, .clips = 24};
  }
}

// Returns the position `first + offset`, or nothing if the operation has no such input or omits it.
InputPosition if_given(const OperationView& operation, InputPosition first, std::size_t offset = 0) {
  if (!first || *first + offset >= operation.inputs.size() || operation.inputs[*first + offset].omitted)
    return {};
  return *first + offset;
}

// Checks a set of inputs that are meaningful only together.
Status require_all_or_none(std::span<const InputPosition> positions, std::string_view what) {
  const auto omitted = std::ranges::count(positions, InputPosition());
  if (omitted == 0 || omitted == std::ssize(positions)) return {};
  return op_failed("{} must be all given or all omitted", what);
}

// Returns the position of one tensor, such as the bias, for each gate that is in use.
std::vector<InputPosition> parts_of_gates(std::span<const RecurrentLayer> layers,
                                          InputPosition Gate::* part) {
  std::vector<InputPosition> positions;
  for (const RecurrentLayer& layer : layers) {
    for (std::size_t index = 0; index < kGateCount; ++index) {
      const bool can_have_it = part != &Gate::peephole || index != kCellGate;
      if (layer.gates[index] && can_have_it) positions.push_back((*layer.gates[index]).*part);
    }
  }
  return positions;
}

Result<RecurrentLayer> find_rnn_layer(const OperationView& operation, const LayerInputs& at) {
  const Gate gate{at.weights, at.weights + 1, if_given(operation, at.auxiliary_weights), at.weights + 2};
  const std::uint32_t units = operation.inputs[at.weights].dimension(0);
  return RecurrentLayer{.gates = {gate}, .hidden_state = at.states, .units = units, .width = units};
}

Result<RecurrentLayer> find_lstm_layer(const OperationView& operation, const LayerInputs& at) {
  // The offsets from `at.weights` are: input weights 0 to 3, recurrent weights 4 to 7, peephole weights 8 to
  // 10, biases 11 to 14, projection weights 15 and projection bias 16.
  const auto cell_input = [&](std::size_t offset) { return if_given(operation, at.weights, offset); };
  const std::array<InputPosition, kGateCount> peepholes = {cell_input(8), cell_input(9), {}, cell_input(10)};
  RecurrentLayer layer{.projection_weights = cell_input(15),
                       .projection_bias = cell_input(16),
                       .hidden_state = at.states,
                       .cell_state = at.states + 1};
  for (std::size_t index = 0; index < kGateCount; ++index) {
    layer.gates[index] = Gate{.input_weights = cell_input(index),
                              .recurrent_weights = cell_input(4 + index),
                              .auxiliary_weights = if_given(operation, at.auxiliary_weights, index),
                              .bias = cell_input(11 + index),
                              .peephole = peepholes[index],
                              .norm_weights = if_given(operation, at.norm_weights, index)};
  }

  const Gate& input_gate = *layer.gates[kInputGate];
  NNEMU_TRY(
      require_all_or_none(std::array{input_gate.input_weights, input_gate.recurrent_weights, input_gate.bias},
                          "the input gate's weights and bias"));
  if (!input_gate.input_weights) {
    if (input_gate.norm_weights)
      return op_failed("the input gate is omitted, so its norm weights must be too");
    layer.gates[kInputGate].reset();
  }
  NNEMU_TRY(require_all_or_none(parts_of_gates({&layer, 1}, &Gate::peephole), "the peephole weights"));
  NNEMU_TRY(require_all_or_none(parts_of_gates({&layer, 1}, &Gate::norm_weights), "the norm weights"));
  if (layer.projection_bias && !layer.projection_weights)
    return op_failed("there is a projection bias, but no projection weights");

  const Gate& output_gate = *layer.gates[kOutputGate];
  layer.units = operation.inputs[*output_gate.input_weights].dimension(0);
  layer.width = layer.projection_weights
                    ? operation.inputs[*output_gate.recurrent_weights].dimensions().back()
                    : layer.units;
  return layer;
}

// If there are auxiliary weights, both layers read the auxiliary input as well as the main input. If not, the
// backward layer reads the auxiliary input instead of the main input.
Status connect_auxiliary_input(const OperationView& operation, InputPosition auxiliary,
                               std::vector<RecurrentLayer>& layers) {
  const std::vector<InputPosition> weights = parts_of_gates(layers, &Gate::auxiliary_weights);
  NNEMU_TRY(require_all_or_none(weights, "the auxiliary weights"));
  if (!auxiliary)
    return weights[0] ? op_failed("there are auxiliary weights, but no auxiliary input") : Status();

  Dimensions shape = operation.inputs[0].dimensions();
  // An LSTM with auxiliary weights needs an auxiliary input of the same width as its main input.
  const bool any_width = !weights[0] || !layers[0].cell_state;
  if (any_width) shape.back() = operation.inputs[*auxiliary].dimensions().back();
  NNEMU_TRY(require_input_shape(operation, *auxiliary, shape));
  if (weights[0]) {
    for (RecurrentLayer& layer : layers) layer.auxiliary_input = auxiliary;
  } else {
    layers.back().input = *auxiliary;
  }
  return {};
}

Status check_layer_shapes(const OperationView& operation, const RecurrentLayer& layer,
                          std::uint32_t batches) {
  const auto width_of = [&](InputPosition input) {
    return input ? operation.inputs[*input].dimensions().back() : 0;
  };
  if (layer.units == 0 || layer.width == 0 || width_of(layer.input) == 0)
    return op_failed("its weights are empty");

  std::vector<std::pair<InputPosition, Dimensions>> shapes;
  for (const std::optional<Gate>& gate : layer.gates) {
    if (!gate) continue;
    shapes.insert(shapes.end(), {{gate->input_weights, {layer.units, width_of(layer.input)}},
                                 {gate->recurrent_weights, {layer.units, layer.width}},
                                 {gate->auxiliary_weights, {layer.units, width_of(layer.auxiliary_input)}},
                                 {gate->bias, {layer.units}},
                                 {gate->peephole, {layer.units}},
                                 {gate->norm_weights, {layer.units}}});
  }
  shapes.insert(shapes.end(), {{layer.projection_weights, {layer.width, layer.units}},
                               {layer.projection_bias, {layer.width}},
                               {layer.hidden_state, {batches, layer.width}},
                               {layer.cell_state, {batches, layer.units}}});
  for (const auto& [position, shape] : shapes) {
    if (position) NNEMU_TRY(require_input_shape(operation, *position, shape));
  }
  return {};
}

// Sets the batches, the steps and the layout. `time_major` is the position of that flag. It is empty for a
// single-step operation, whose input is [batches, width].
Status decode_sequence(const OperationView& operation, InputPosition time_major,
                       RecurrentParameters& parameters) {
  const OperandView& input = operation.inputs[0];
  NNEMU_TRY(require_input_rank(operation, 0, time_major ? 3 : 2));
  parameters.batches = input.dimension(0);
  if (!time_major) return {};

  const OperandView& flag = operation.inputs[*time_major];
  const std::int32_t value = flag.code() == OperandCode::kBool ? flag.flag() : flag.integer();
  if (value != 0 && value != 1) return op_failed("time_major is {}; it must be 0 or 1", value);
  parameters.time_major = value == 1;
  parameters.steps = input.dimension(1 - value);
  parameters.batches = input.dimension(value);
  return {};
}

Status decode_clips(const OperationView& operation, std::size_t first, RecurrentParameters& parameters) {
  if (operation.code != OperationCode::kQuantizedLstm) {
    NNEMU_TRY(require_input_not_negative(operation, first));
    NNEMU_TRY(require_input_not_negative(operation, first + 1));
  }
  parameters.cell_clip = std::max(0.0F, operation.inputs[first].real());
  parameters.projection_clip = std::max(0.0F, operation.inputs[first + 1].real());
  return {};
}

}  // namespace

std::size_t RecurrentLayer::gate_count() const {
  return std::ranges::count_if(gates, [](const std::optional<Gate>& gate) { return gate.has_value(); });
}

Result<CellActivation> decode_cell_activation(const OperandView& input) {
  const std::int32_t code = input.integer();
  if (code < 0 || code > 6) return op_failed("activation is {}; it must be from 0 to 6", code);
  return static_cast<CellActivation>(code);
}

Result<RecurrentParameters> RecurrentParameters::decode(const OperationView& operation) {
  const RecurrentInputs at = recurrent_inputs(operation.code);
  const bool is_lstm = at.clips.has_value();
  RecurrentParameters parameters{.merge = at.merge && operation.inputs[*at.merge].flag()};
  NNEMU_TRY(decode_sequence(operation, at.time_major, parameters));
  if (is_lstm) NNEMU_TRY(decode_clips(operation, *at.clips, parameters));
  if (at.activation) {
    NNEMU_TRY_VALUE(activation, decode_cell_activation(operation.inputs[*at.activation]));
    parameters.activation = activation;
  }

  for (const LayerInputs& inputs : at.layers) {
    NNEMU_TRY_VALUE(layer, is_lstm ? find_lstm_layer(operation, inputs) : find_rnn_layer(operation, inputs));
    parameters.layers.push_back(layer);
  }
  NNEMU_TRY(connect_auxiliary_input(operation, if_given(operation, at.auxiliary_input), parameters.layers));
  for (const RecurrentLayer& layer : parameters.layers)
    NNEMU_TRY(check_layer_shapes(operation, layer, parameters.batches));
  return parameters;
}

}  // namespace nnemu::ops
