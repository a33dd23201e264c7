#include "runtime/operations/internal/recurrent.h"

#include "runtime/operations/input_checks.h"
#include "runtime/operations/internal/defining.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::ops::internal {
namespace {

// The positions of the inputs that follow the tensors listed in RecurrentParameters::Input.
enum RecurrentSetting : std::size_t {
  kCellKind = RecurrentParameters::kPeepholes + 1,
  kDirection,
  kClip,
  kActivations,
  kAlphas,
  kBetas
};

Result<std::vector<UnaryParameters>> decode_cell_activations(const Arguments& arguments,
                                                             const RecurrentParameters& layer) {
  // This is the number of activations for each direction. In a GRU or an LSTM, the first of them is that of
  // the gates.
  const std::size_t each = layer.cell == RecurrentCell::kSimple ? 1 : layer.is_lstm() ? 3 : 2;
  std::vector<UnaryParameters> activations(each * layer.directions());
  for (const std::size_t index : {kActivations, kAlphas, kBetas})
    NNEMU_TRY(arguments.require_elements(index, activations.size()));
  const IntegerList functions = arguments.list(kActivations);
  const std::vector<float> alphas = arguments.reals(kAlphas);
  const std::vector<float> betas = arguments.reals(kBetas);
  for (std::size_t at = 0; at < activations.size(); ++at) {
    UnaryFunction function = each > 1 && at % each == 0 ? UnaryFunction::kLogistic : UnaryFunction::kTanh;
    if (!functions.empty()) {
      NNEMU_TRY(arguments.require_within(kActivations, functions[at], 0, parameter(UnaryFunction::kLast)));
      function = static_cast<UnaryFunction>(functions[at]);
      if (function == UnaryFunction::kNot)
        return op_failed("activation {} is not defined for real numbers", at);
    }
    activations[at] = {function, alphas.empty() ? 0 : alphas[at], betas.empty() ? 0 : betas[at]};
  }
  return activations;
}

Status infer_recurrent(const OperationView& operation, std::span<OperandType> outputs) {
  using enum RecurrentParameters::Input;
  const Arguments arguments(operation);
  NNEMU_TRY(require_kinds(operation, kReals));
  NNEMU_TRY_VALUE(layer, RecurrentParameters::decode(operation));
  if (layer.features == 0 || layer.units == 0) return op_failed("it has no features or no units");
  if (!layer.is_lstm() && outputs.size() > 2) return op_failed("only an LSTM has a cell state");
  const std::uint32_t directions = layer.directions();
  NNEMU_TRY_VALUE(biases, multiply_dimensions(2 * layer.gates(), layer.units));
  const Dimensions state{directions, layer.batches, layer.units};
  NNEMU_TRY(arguments.require_shape(kWeights, {directions, biases / 2, layer.features}));
  NNEMU_TRY(arguments.require_shape(kRecurrentWeights, {directions, biases / 2, layer.units}));
  NNEMU_TRY(arguments.require_shape(kBias, {directions, biases}));
  NNEMU_TRY(arguments.require_elements(kLengths, layer.batches));
  NNEMU_TRY(arguments.require_shape(kHidden, state));
  NNEMU_TRY(arguments.require_shape(kCell, state));
  NNEMU_TRY(arguments.require_shape(kPeepholes, {directions, 3 * layer.units}));
  for (OperandType& output : outputs) output.dimensions = state;
  outputs[0].dimensions.insert(outputs[0].dimensions.begin(), layer.steps);
  return {};
}

double recurrent_work(const OperationView& operation) {
  const auto weights = static_cast<double>(operation.inputs[1].elements() + operation.inputs[2].elements());
  return 2.0 * weights * operation.inputs[0].dimension(0) * operation.inputs[0].dimension(1);
}

}  // namespace

Result<RecurrentParameters> RecurrentParameters::decode(const OperationView& operation) {
  const Arguments arguments(operation);
  NNEMU_TRY(require_input_rank(operation, kInput, 3));
  NNEMU_TRY(require_input_rank(operation, kRecurrentWeights, 3));
  NNEMU_TRY_VALUE(cell, arguments.choice<RecurrentCell>(kCellKind));
  NNEMU_TRY_VALUE(direction, arguments.choice<Direction>(kDirection));
  const Dimensions& input = operation.inputs[kInput].dimensions();
  RecurrentParameters layer{cell,
                            direction,
                            input[0],
                            input[1],
                            input[2],
                            operation.inputs[kRecurrentWeights].dimension(2),
                            arguments.real(kClip)};
  NNEMU_TRY_VALUE(activations, decode_cell_activations(arguments, layer));
  layer.activations = activations;
  return layer;
}

void add_recurrent_layer(Definitions& all) {
  define(all, kRecurrent, "recurrent",
         {tensor("input"), real_tensor("weights"), real_tensor("recurrent_weights"),
          real_tensor("bias").omissible(), index_tensor("lengths").omissible(),
          real_tensor("hidden").omissible(), real_tensor("cell").omissible(),
          real_tensor("peepholes").omissible(), integer("cell_kind"), integer("direction"),
          optional(float32("clip")), optional(integer_list("activations")),
          optional(tensor("alphas", kF32).parameter()), optional(tensor("betas", kF32).parameter())},
         {real_tensor("output"), real_tensor("last_hidden"), real_tensor("last_cell").trailing(1)},
         infer_recurrent)
      .work = recurrent_work;
}

}  // namespace nnemu::ops::internal
