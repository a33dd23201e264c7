// Defines the floating-point RNN and LSTM operations in their single-step, sequence and bidirectional forms.

#include <algorithm>

#include "runtime/operations/input_checks.h"
#include "runtime/operations/recurrent/groups.h"
#include "runtime/operations/recurrent/recurrent.h"

namespace nnemu::ops::recurrent {
namespace {

// Returns the shapes of the final states, layer by layer.
std::vector<Dimensions> state_shapes(const RecurrentParameters& parameters) {
  std::vector<Dimensions> shapes;
  for (const RecurrentLayer& layer : parameters.layers) {
    shapes.push_back({parameters.batches, layer.width});
    if (layer.cell_state) shapes.push_back({parameters.batches, layer.units});
  }
  return shapes;
}

// The outputs are the scratch buffer (for an LSTM only), the states and the result.
Status infer_step(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, RecurrentParameters::decode(operation));
  const RecurrentLayer& layer = parameters.layers[0];
  auto output = outputs.begin();
  if (layer.cell_state) {
    NNEMU_TRY_VALUE(sums, multiply_dimensions(layer.gate_count(), layer.units));
    (output++)->dimensions = {parameters.batches, sums};
  }
  for (Dimensions& shape : state_shapes(parameters)) (output++)->dimensions = std::move(shape);
  output->dimensions = {parameters.batches, layer.width};
  return {};
}

// The outputs are the result sequences, optionally followed by the final states.
Status infer_sequence(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, RecurrentParameters::decode(operation));
  const OperandView& input = operation.inputs[0];
  std::vector<Dimensions> shapes;
  for (const RecurrentLayer& layer : parameters.layers) {
    // Each layer has its own result, unless `merge` joins them along the last axis.
    if (shapes.empty() || !parameters.merge) shapes.push_back({input.dimension(0), input.dimension(1), 0});
    shapes.back()[2] += layer.width;
  }
  const std::vector<Dimensions> states = state_shapes(parameters);
  if (outputs.size() != shapes.size() && outputs.size() != shapes.size() + states.size()) {
    return op_failed("merge is {}, so there must be {} or {} outputs, not {}", parameters.merge,
                     shapes.size(), shapes.size() + states.size(), outputs.size());
  }
  shapes.insert(shapes.end(), states.begin(), states.end());
  for (std::size_t index = 0; index < outputs.size(); ++index) outputs[index].dimensions = shapes[index];
  return {};
}

Slots both_directions(const Slots& slots) {
  return join({prefixed("forward_", slots), prefixed("backward_", slots)});
}

Slots all_omissible(Slots slots) {
  for (Slot& slot : slots) slot = slot.omissible();
  return slots;
}

Signature float_signature(int level, Slots inputs, Slots outputs) {
  return {{{kF32, level}, {kF16, std::max(level, 3)}}, std::move(inputs), std::move(outputs)};
}

// Defines an operation with two signatures for each entry of `results`: without and with the final states.
Definition sequence_operation(OperationCode code, std::string_view name, const Slots& inputs,
                              const std::vector<Slots>& results, const Slots& states) {
  Definition definition{.code = code, .name = name, .infer = infer_sequence, .work = layers_work};
  for (const Slots& outputs : results) {
    definition.signatures.push_back(float_signature(3, inputs, outputs));
    definition.signatures.push_back(float_signature(4, inputs, join({outputs, prefixed("final_", states)})));
  }
  return definition;
}

void add_rnns(Definitions& all) {
  const Slots input = {tensor("input")};
  const Slots output = {tensor("output")};
  const Slots state = {tensor("hidden_state")};
  const Slots cell = join({{tensor("weights"), tensor("recurrent_weights"), tensor("bias")}, state});
  const Slots step = join({input, cell, {integer("activation")}});
  all.push_back({.code = OperationCode::kRnn,
                 .name = "RNN",
                 .signatures = {float_signature(1, step, join({prefixed("final_", state), output}))},
                 .infer = infer_step,
                 .work = layers_work,
                 .unusable_operand = ResultCode::kBadData});
  all.push_back(sequence_operation(OperationCode::kUnidirectionalSequenceRnn, "UNIDIRECTIONAL_SEQUENCE_RNN",
                                   join({step, {integer("time_major")}}), {output}, state));
  all.push_back(sequence_operation(OperationCode::kBidirectionalSequenceRnn, "BIDIRECTIONAL_SEQUENCE_RNN",
                                   join({input,
                                         both_directions(cell),
                                         {tensor("auxiliary_input").omissible()},
                                         both_directions({tensor("auxiliary_weights").omissible()}),
                                         {integer("activation"), boolean("time_major"), boolean("merge")}}),
                                   {both_directions(output), output}, both_directions(state)));
}

void add_lstms(Definitions& all) {
  const Slots input = {tensor("input")};
  const Slots output = {tensor("output")};
  const Slots states = {tensor("hidden_state"), tensor("cell_state")};
  const Slots cell = join({input_weight_slots(), recurrent_weight_slots(), peephole_slots(), bias_slots(),
                           all_omissible({tensor("projection_weights"), tensor("projection_bias")})});
  const Slots options = {integer("activation"), real("cell_clip"), real("projection_clip")};
  const Slots step = join({input, cell, states, options});
  const Slots step_outputs = join({{tensor("scratch")}, prefixed("final_", states), output});
  all.push_back({.code = OperationCode::kLstm,
                 .name = "LSTM",
                 .signatures = {float_signature(1, step, step_outputs),
                                float_signature(3, join({step, norm_weight_slots()}), step_outputs)},
                 .infer = infer_step,
                 .work = layers_work,
                 .accepts_empty = true});
  all.push_back(sequence_operation(OperationCode::kUnidirectionalSequenceLstm, "UNIDIRECTIONAL_SEQUENCE_LSTM",
                                   join({step, {boolean("time_major")}, norm_weight_slots()}), {output},
                                   states));
  all.push_back(
      sequence_operation(OperationCode::kBidirectionalSequenceLstm, "BIDIRECTIONAL_SEQUENCE_LSTM",
                         join({input,
                               both_directions(cell),
                               both_directions(states),
                               {tensor("auxiliary_input").omissible()},
                               both_directions(prefixed("auxiliary_", all_omissible(input_weight_slots()))),
                               options,
                               {boolean("merge"), boolean("time_major")},
                               both_directions(norm_weight_slots())}),
                         {both_directions(output), output}, both_directions(states)));
  all.back().accepts_empty = true;
}

}  // namespace

void add_float_layers(Definitions& all) {
  add_rnns(all);
  add_lstms(all);
}

}  // namespace nnemu::ops::recurrent
