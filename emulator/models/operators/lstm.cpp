// The shape rules and the lowering of TFLite's LSTM operators, which recurrent.h declares.
#include "emulator/models/operators/recurrent.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "emulator/models/lowering/constants.h"
#include "emulator/models/lowering/lowering.h"
#include "emulator/models/operators/float_cell.h"

namespace nnemu::source {
namespace {

using enum OperationCode;

// The arguments are the sequence, 17 weights and biases, the two states, and four weights for layer
// normalisation.
constexpr std::size_t kProjection = 16;
constexpr std::size_t kOutputState = 18;
constexpr std::size_t kCellState = 19;
constexpr std::size_t kNormWeights = 20;
constexpr std::size_t kBackwardCell = 18;  // Where the second cell of a bidirectional layer starts.

// These read the sizes of the cell whose weights start at argument `first`. They use the output gate's input
// weights (first + 3) and recurrent weights (first + 7), which are never omitted.
std::uint32_t units_of(const NodeView& node, std::size_t first = 1) { return node.dimension(first + 3, 0); }
std::uint32_t output_width_of(const NodeView& node, std::size_t first = 1) {
  return node.dimension(first + 7, -1);
}

Emitter::Arguments settings_of(const Lstm& op) {
  return {static_cast<std::int32_t>(op.activation), op.cell_clip, op.projection_clip};
}

FloatCell one_direction(const Lowering& node, Emitter& emitter, bool time_major) {
  return FloatCell(node, emitter, time_major)
      .lstm_weights(1)
      .state(kOutputState, output_width_of(node))
      .state(kCellState, units_of(node));
}

// Lowers the 8-bit kernel with a 16-bit cell, which QUANTIZED_LSTM matches bit for bit.
class IntegerCell {
 public:
  static bool suits(const Lowering& node) {
    return node.input(0).code() == kQS && node.type(kCellState) == ElementType::kInt16 &&
           node.node().intermediates.size() == 5 &&
           std::ranges::count(node.node().intermediates, kOmitted) == 0;
  }

  IntegerCell(const Lowering& node, Emitter& emitter, std::uint32_t batch, float cell_clip, float proj_clip)
      : node_(node), emitter_(emitter), arguments_(1) {
    for (std::size_t at = 1; at < kOutputState; ++at) add_weights(at);
    arguments_.emplace_back(state(kOutputState, {batch, output_width_of(node)}));
    arguments_.emplace_back(state(kCellState, {batch, units_of(node)}));
    for (std::size_t gate = 0; gate < 4; ++gate) add_weights(kNormWeights + gate);
    // NNAPI counts the projection's clip in steps of its weights, and TFLite in steps of its result.
    const std::optional<Value> projection = node.optional_input(kProjection);
    const float step_ratio =
        projection ? projection->type.scale / std::get<Value>(arguments_[kOutputState]).type.scale : 1;
    arguments_.insert(arguments_.end(), {cell_clip, proj_clip * step_ratio});
    for (std::size_t gate = 0; gate < 4; ++gate) {
      const bool is_normalised = node.optional_input(kNormWeights + gate).has_value();
      arguments_.emplace_back(is_normalised ? intermediate(gate).scale : 1.0 / 4096);
    }
    arguments_.insert(arguments_.end(), {intermediate(4).zero_point, intermediate(4).scale});
  }

  Value step(const Value& x) {
    arguments_[0] = x;
    auto& h = std::get<Value>(arguments_[kOutputState]);
    auto& c = std::get<Value>(arguments_[kCellState]);
    const Values results = emitter_.emit_many(kQuantizedLstm, arguments_, {h.type, c.type, h.type});
    node_.set_state(kOutputState, h = results[0]);
    node_.set_state(kCellState, c = results[1]);
    return results[2];
  }

 private:
  void add_weights(std::size_t at) {
    std::optional<Value> weights = node_.optional_input(at);
    if (weights && weights->constant && weights->code() == kQS) weights->type.code = kS8;
    arguments_.push_back(weights ? Emitter::Argument(*weights) : Omitted{});
  }

  Value state(std::size_t at, Dimensions shape) const {
    return node_.state(
        at, carrier_type(node_.input_tensor(at), emitter_.target()).with_dimensions(std::move(shape)));
  }

  // Returns the quantisation of one of the node's five intermediate tensors. Numbers 0 to 3 belong to the
  // gates, and number 4 is the hidden state before the projection.
  OperandType intermediate(std::size_t at) const {
    const Quantization& given = node_.subgraph().tensors[node_.node().intermediates[at]].quantization;
    return {kQS,
            {},
            given.scale() == 0 ? 1 : usable_scale(given.scale()),
            static_cast<std::int32_t>(given.zero_point())};
  }

  const Lowering& node_;
  Emitter& emitter_;
  Emitter::Arguments arguments_;
};

void lower_integer_lstm(const Lstm& op, const Lowering& node, Emitter& emitter) {
  const Value x = node.input(0);
  if (op.recurrence == Recurrence::kOneStep) {
    node.set_copied(IntegerCell(node, emitter, x.dimension(0), op.cell_clip, op.projection_clip).step(x));
    return;
  }
  const std::size_t time_axis = op.time_major ? 0 : 1;
  IntegerCell cell(node, emitter, x.of_rank(3).dimension(1 - time_axis), op.cell_clip, op.projection_clip);
  Values steps = split(emitter, x, time_axis, x.dimension(time_axis));
  for (Value& step : steps) step = cell.step(step.as(without_axis(x.shape(), time_axis)));
  node.set_copied(stack(emitter, steps, time_axis));
}

// Arguments 35 and 36 are the forward cell's output state and cell state, and 37 and 38 are the backward
// cell's. Argument 39 is the auxiliary sequence, and 40 to 47 are its weights. The eight omitted operands at
// the end are NNAPI's weights for layer normalisation.
void lower_bidirectional_lstm(const Lstm& op, const Lowering& node, Emitter& emitter) {
  FloatCell(node, emitter, op.time_major)
      .lstm_weights(1)
      .lstm_weights(kBackwardCell)
      .state(35, output_width_of(node))
      .state(36, units_of(node))
      .state(37, output_width_of(node, kBackwardCell))
      .state(38, units_of(node, kBackwardCell))
      .optional_sequence(39)
      .weights(40, 48)
      .values(settings_of(op))
      .values({op.merge_outputs, op.time_major})
      .values(Emitter::Arguments(8, Omitted{}))
      .emit_sequence(kBidirectionalSequenceLstm, op.merge_outputs ? 1 : 2);
}

}  // namespace

void Lstm::infer(Inference& node) const {
  std::vector<std::uint32_t> widths{output_width_of(node)};
  if (recurrence == Recurrence::kBidirectional) widths.push_back(output_width_of(node, kBackwardCell));
  infer_recurrent(node, widths, merge_outputs);
}

void Lstm::lower(const Lowering& node, Emitter& emitter) const {
  if (recurrence == Recurrence::kBidirectional) {
    lower_bidirectional_lstm(*this, node, emitter);
  } else if (IntegerCell::suits(node)) {
    lower_integer_lstm(*this, node, emitter);
  } else if (recurrence == Recurrence::kSequence) {
    one_direction(node, emitter, time_major)
        .values(settings_of(*this))
        .values({time_major})
        .weights(kNormWeights, kNormWeights + 4)
        .emit_sequence(kUnidirectionalSequenceLstm, 1);
  } else {
    FloatCell cell = one_direction(node, emitter, /*time_major=*/false).values(settings_of(*this));
    if (node.optional_input(kNormWeights + 3)) cell.weights(kNormWeights, kNormWeights + 4);
    const Values results = cell.emit(kLstm, 4);
    node.set_state(kOutputState, results[1]);
    node.set_state(kCellState, results[2]);
    node.set(results[3]);
  }
}

void BasicLstm::infer(Inference& node) const {
  node.set_shape(node.shape(1), 0);
  node.set_shape(node.shape(4), 1);
  // The last two outputs are scratch space, which nothing reads.
  node.set_shape({1}, 2);
  node.set_shape({1}, 3);
  node.set_work(WorkClass::kRecurrent, static_cast<double>(node.elements(2)) * node.dimension(0, 0));
}

// The rows of the weights and the bias hold the gates in the order input, cell, forget, output. NNAPI takes
// them in the order input, forget, cell, output.
void BasicLstm::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0).of_rank(2);
  const Value h = node.input(1).of_rank(2);
  const Value c = node.input(4);
  const std::int64_t units = h.dimension(1);
  const std::int64_t inputs = x.dimension(1);
  Emitter::Arguments arguments{x};
  const auto add_gates = [&](const Value& stacked) {
    for (const std::int64_t gate : {0, 2, 1, 3})
      arguments.emplace_back(slice_axis(emitter, stacked, 0, {gate * units, units}));
  };
  // QUANTIZED_16BIT_LSTM multiplies x by its recurrent columns, so those are taken from the start of each
  // row.
  const bool swaps_columns = x.is_quant8();
  add_gates(slice_axis(emitter, node.input(2), 1, {swaps_columns ? units : 0, inputs}));
  add_gates(slice_axis(emitter, node.input(2), 1, {swaps_columns ? 0 : inputs, units}));
  // The float LSTM also has three peephole weights, and a projection's weights and bias. All five are
  // omitted.
  const Omitted none;
  if (!swaps_columns) arguments.insert(arguments.end(), {none, none, none});
  add_gates(node.input(3));

  Values states;  // h, then c.
  if (swaps_columns) {
    arguments.insert(arguments.end(), {c, h});
    const Values results = emitter.emit_many(kQuantized16bitLstm, arguments, {c.type, h.type});
    states = {results[1], results[0]};
  } else {
    arguments.insert(arguments.end(),
                     {none, none, h, c, static_cast<std::int32_t>(Activation::kTanh), 0.0, 0.0});
    const Values results = emitter.emit_many(kLstm, arguments, std::vector(4, x.element_type()));
    states = {results[1], results[2]};
  }
  node.set_copied(states[0], 0);
  node.set_copied(states[1], 1);
  for (const std::size_t scratch : {2, 3}) {
    if (node.has_output(scratch))
      node.set(emitter.filled(node.output_type(scratch).with_dimensions({1}), 0), scratch);
  }
  node.set_state(1, states[0]);
  node.set_state(4, states[1]);
}

}  // namespace nnemu::source
