// Defines QUANTIZED_LSTM and QUANTIZED_16BIT_LSTM.

#include <cmath>

#include "runtime/operations/input_checks.h"
#include "runtime/operations/recurrent/groups.h"
#include "runtime/operations/recurrent/recurrent.h"

namespace nnemu::ops {

Result<QuantizedLstmParameters> QuantizedLstmParameters::decode(const OperationView& operation) {
  NNEMU_TRY_VALUE(common, RecurrentParameters::decode(operation));
  const auto& inputs = operation.inputs;
  const float cell_scale = inputs[*common.layers[0].cell_state].type->scale;
  const double exponent = std::round(std::log2(cell_scale));
  if (!(std::abs(std::log2(cell_scale) - exponent) < 0.001) || exponent < -15 || exponent > -9)
    return op_failed("cell_state has scale {}; it must be a power of 2 from 2^-15 to 2^-9", cell_scale);
  // Inputs 26 to 29 are the scales of the four gates, 30 is hidden_zero_point and 31 is hidden_scale.
  return QuantizedLstmParameters{std::move(common),
                                 {inputs[26].real(), inputs[27].real(), inputs[28].real(), inputs[29].real()},
                                 static_cast<std::int8_t>(inputs[30].integer()),
                                 inputs[31].real(),
                                 static_cast<int>(exponent)};
}

namespace recurrent {
namespace {

// The results use the quantisation of the input states, whatever the outputs declare.
Status infer_quantized_lstm(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, QuantizedLstmParameters::decode(operation));
  outputs[0].dimensions = outputs[2].dimensions = {parameters.batches, parameters.layers[0].width};
  outputs[1].dimensions = {parameters.batches, parameters.layers[0].units};
  return {};
}

Status infer_lstm16(const OperationView& operation, std::span<OperandType> outputs) {
  using At = Lstm16Inputs;
  const auto require = [&](std::size_t index, const Dimensions& shape, float scale, std::int32_t zero_point) {
    NNEMU_TRY(require_input_shape(operation, index, shape));
    return require_input_quantization(operation, index, scale, zero_point);
  };
  const std::uint32_t batches = operation.inputs[0].dimension(0);
  const std::uint32_t width = operation.inputs[0].dimensions().back();
  const OperandType& weights = *operation.inputs[At::kInputWeights].type;
  const std::uint32_t units = weights.dimensions[0];

  NNEMU_TRY(require(0, {batches, width}, 1.0F / 128, 128));
  NNEMU_TRY(require(At::kHiddenState, {batches, units}, 1.0F / 128, 128));
  NNEMU_TRY(require(At::kCellState, {batches, units}, 0x1p-11F, 0));
  for (std::size_t gate = 0; gate < kGateCount; ++gate) {
    NNEMU_TRY(require(At::kInputWeights + gate, {units, width}, weights.scale, weights.zero_point));
    NNEMU_TRY(require(At::kRecurrentWeights + gate, {units, units}, weights.scale, weights.zero_point));
    NNEMU_TRY(require(At::kBiases + gate, {units}, weights.scale / 128, 0));
  }
  outputs[0] = *operation.inputs[At::kCellState].type;
  outputs[1] = *operation.inputs[At::kHiddenState].type;
  return {};
}

double lstm16_work(const OperationView& operation) {
  const std::size_t weights = operation.inputs[Lstm16Inputs::kInputWeights].elements() +
                              operation.inputs[Lstm16Inputs::kRecurrentWeights].elements();
  return 2 * static_cast<double>(kGateCount * weights) * operation.inputs[0].dimension(0);
}

Signature quantized_lstm_signature() {
  const Slots states = {tensor("hidden_state"), tensor("cell_state", kS16)};
  return {.types = {{kQS, 4}},
          .inputs = join(
              {{tensor("input")},
               of_type(kS8, join({input_weight_slots(), recurrent_weight_slots()})),
               of_type(kS16, peephole_slots()),
               of_type(kI32, bias_slots()),
               {tensor("projection_weights", kS8).omissible(), tensor("projection_bias", kI32).omissible()},
               states,
               of_type(kS16, norm_weight_slots()),
               {float32("cell_clip"), float32("projection_clip"), float32("input_gate_scale"),
                float32("forget_gate_scale"), float32("cell_gate_scale"), float32("output_gate_scale"),
                integer("hidden_zero_point"), float32("hidden_scale")}}),
          .outputs = join({prefixed("final_", states), {tensor("output")}})};
}

Signature lstm16_signature() {
  Slots inputs = join({{tensor("input")},
                       input_weight_slots(),
                       recurrent_weight_slots(),
                       of_type(kI32, bias_slots()),
                       {tensor("cell_state", kS16), tensor("hidden_state")}});
  for (Slot& slot : inputs) slot.may_be_omitted = false;
  return {{{kQU, 3}}, std::move(inputs), {tensor("final_cell_state", kS16), tensor("output")}};
}

}  // namespace

void add_quantized_lstms(Definitions& all) {
  all.push_back({.code = OperationCode::kQuantizedLstm,
                 .name = "QUANTIZED_LSTM",
                 .signatures = {quantized_lstm_signature()},
                 .infer = infer_quantized_lstm,
                 .work = layers_work});
  all.push_back({.code = OperationCode::kQuantized16bitLstm,
                 .name = "QUANTIZED_16BIT_LSTM",
                 .signatures = {lstm16_signature()},
                 .infer = infer_lstm16,
                 .work = lstm16_work,
                 .unusable_operand = ResultCode::kBadData});
}

}  // namespace recurrent
}  // namespace nnemu::ops
