#include "runtime/operations/recurrent/recurrent.h"

#include <set>
#include <string>

#include "runtime/operations/families.h"
#include "runtime/operations/recurrent/groups.h"

namespace nnemu::ops {
namespace recurrent {

Slots prefixed(std::string_view prefix, Slots slots) {
  static std::set<std::string> names;  // A slot does not own its name.
  for (Slot& slot : slots) slot.name = *names.insert(std::string(prefix).append(slot.name)).first;
  return slots;
}

Slots of_type(OperandCode code, Slots slots) {
  for (Slot& slot : slots) slot = tensor(slot.name, code).changed(&Slot::may_be_omitted, slot.may_be_omitted);
  return slots;
}

Slots input_weight_slots() {
  return {tensor("input_to_input_weights").omissible(), tensor("input_to_forget_weights"),
          tensor("input_to_cell_weights"), tensor("input_to_output_weights")};
}

Slots recurrent_weight_slots() {
  return {tensor("recurrent_to_input_weights").omissible(), tensor("recurrent_to_forget_weights"),
          tensor("recurrent_to_cell_weights"), tensor("recurrent_to_output_weights")};
}

Slots peephole_slots() {
  return {tensor("cell_to_input_weights").omissible(), tensor("cell_to_forget_weights").omissible(),
          tensor("cell_to_output_weights").omissible()};
}

Slots bias_slots() {
  return {tensor("input_gate_bias").omissible(), tensor("forget_gate_bias"), tensor("cell_gate_bias"),
          tensor("output_gate_bias")};
}

Slots norm_weight_slots() {
  return {tensor("input_norm_weights").omissible(), tensor("forget_norm_weights").omissible(),
          tensor("cell_norm_weights").omissible(), tensor("output_norm_weights").omissible()};
}

// Each weight is used in one multiply-add for each row of the input.
double layers_work(const OperationView& operation) {
  const RecurrentParameters parameters = *RecurrentParameters::decode(operation);
  double weights = 0;
  const auto count = [&](std::initializer_list<InputPosition> inputs) {
    for (const InputPosition input : inputs) {
      if (input) weights += static_cast<double>(operation.inputs[*input].elements());
    }
  };
  for (const RecurrentLayer& layer : parameters.layers) {
    count({layer.projection_weights});
    for (const std::optional<Gate>& gate : layer.gates) {
      if (gate)
        count({gate->input_weights, gate->recurrent_weights, gate->auxiliary_weights, gate->peephole,
               gate->norm_weights});
    }
  }
  return 2 * weights * parameters.steps * parameters.batches;
}

}  // namespace recurrent

void add_recurrent(Definitions& all) {
  recurrent::add_float_layers(all);
  recurrent::add_quantized_lstms(all);
  recurrent::add_svdf(all);
}

}  // namespace nnemu::ops
