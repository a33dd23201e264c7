// The LSTM operators. Their inputs come in NNAPI's order: the sequence, 17 cell inputs, the states h and c,
// and then four weights for layer normalisation.

#include "emulator/models/tflite/lowerings/float_cell.h"
#include "emulator/models/tflite/lowerings/lowering.h"
#include "emulator/models/tflite/tensors.h"

namespace nnemu::tflite {
namespace {

using enum OperationCode;

constexpr std::size_t kProjection = 16;
constexpr std::size_t kOutputState = 18;
constexpr std::size_t kCellState = 19;
constexpr std::size_t kNormWeights = 20;

// Of the cell whose inputs start at `first`. Both are read from the output gate's weights.
std::uint32_t units_of(const Node& node, std::size_t first = 1) { return node.input(first + 3).dimension(0); }
std::uint32_t output_width_of(const Node& node, std::size_t first = 1) {
  const Value recurrent = node.input(first + 7);
  return recurrent.dimension(axis_in(recurrent.rank(), -1));
}

Emitter::Arguments settings_of(const auto& options) {
  return {static_cast<std::int32_t>(options.activation()), options.cell_clip(), options.proj_clip()};
}

FloatCell one_direction(const Node& node, Emitter& graph, bool time_major) {
  return FloatCell(node, graph, time_major)
      .lstm_weights(1)
      .state(kOutputState, output_width_of(node))
      .state(kCellState, units_of(node));
}

// The 8-bit kernel with a 16-bit cell, which QUANTIZED_LSTM matches bit for bit.
class IntegerCell {
 public:
  static bool suits(const Node& node) {
    return node.input(0).code() == kQS && element_type_of(node.input_tensor(kCellState)).code == kS16 &&
           size_of(node.stored().intermediates()) == 5;
  }

  IntegerCell(const Node& node, Emitter& graph, std::uint32_t batch, float cell_clip, float proj_clip)
      : node_(node), graph_(graph), arguments_(1) {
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
    const Values results = graph_.emit_many(kQuantizedLstm, arguments_, {h.type, c.type, h.type});
    node_.set_state(kOutputState, h = results[0]);
    node_.set_state(kCellState, c = results[1]);
    return results[2];
  }

 private:
  void add_weights(std::size_t at) {
    std::optional<Value> weights = node_.optional_input(at);
    if (weights && weights->constant && weights->code() == kQS) weights->type.code = kS8;
    arguments_.push_back(weights ? Emitter::Argument(*weights) : Graph::Omitted{});
  }

  Value state(std::size_t at, Dimensions shape) const {
    return node_.state(at, element_type_of(node_.input_tensor(at)).with_dimensions(std::move(shape)));
  }

  Quantization intermediate(std::size_t at) const {
    return first_quantization_of(node_.scope().tensor(node_.stored().intermediates()->Get(at)));
  }

  const Node& node_;
  Emitter& graph_;
  Emitter::Arguments arguments_;
};

// The basic kernel takes (x, h, weights, bias, c), with the gates' rows stacked in the order i, g, f, o.
void lower_basic_lstm(const Node& node, Emitter& graph) {
  const Value x = node.input(0).of_rank(2);
  const Value h = node.input(1).of_rank(2);
  const Value c = node.input(4);
  const std::int64_t units = h.dimension(1);
  const std::int64_t inputs = x.dimension(1);
  Emitter::Arguments arguments{x};
  const auto add_gates = [&](const Value& stacked) {
    for (const std::int64_t gate : {0, 2, 1, 3})
      arguments.emplace_back(slice_axis(graph, stacked, 0, {gate * units, units}));
  };
  // QUANTIZED_16BIT_LSTM sets its recurrent columns against x, so there they come first.
  const bool is_crossed = x.is_quant8();
  add_gates(slice_axis(graph, node.input(2), 1, {is_crossed ? units : 0, inputs}));
  add_gates(slice_axis(graph, node.input(2), 1, {is_crossed ? 0 : inputs, units}));
  const Graph::Omitted none;
  if (!is_crossed) arguments.insert(arguments.end(), {none, none, none});
  add_gates(node.input(3));

  Values states;  // h, then c.
  if (is_crossed) {
    arguments.insert(arguments.end(), {c, h});
    const Values results = graph.emit_many(kQuantized16bitLstm, arguments, {c.type, h.type});
    states = {results[1], results[0]};
  } else {
    arguments.insert(arguments.end(),
                     {none, none, h, c, static_cast<std::int32_t>(fb::Activation::TANH), 0.0, 0.0});
    const Values results = graph.emit_many(kLstm, arguments, std::vector(4, x.element_type()));
    states = {results[1], results[2]};
  }
  node.set_copied(states[0], 0);
  node.set_copied(states[1], 1);
  node.set_state(1, states[0]);
  node.set_state(4, states[1]);
}

void lower_lstm(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::LstmOptions>();
  if (options.basic_kernel()) {
    lower_basic_lstm(node, graph);
  } else if (IntegerCell::suits(node)) {
    const Value x = node.input(0);
    node.set_copied(
        IntegerCell(node, graph, x.dimension(0), options.cell_clip(), options.proj_clip()).step(x));
  } else {
    FloatCell cell = one_direction(node, graph, false).values(settings_of(options));
    if (node.optional_input(kNormWeights + 3)) cell.weights(kNormWeights, kNormWeights + 4);
    const Values results = cell.emit(kLstm, 4);
    node.set_state(kOutputState, results[1]);
    node.set_state(kCellState, results[2]);
    node.set(results[3]);
  }
}

void lower_sequence_lstm(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::SequenceLstmOptions>();
  if (!IntegerCell::suits(node)) {
    one_direction(node, graph, options.time_major())
        .values(settings_of(options))
        .values({options.time_major()})
        .weights(kNormWeights, kNormWeights + 4)
        .emit_sequence(kUnidirectionalSequenceLstm, 1);
    return;
  }
  const Value x = node.input(0).of_rank(3);
  const std::size_t time_axis = options.time_major() ? 0 : 1;
  IntegerCell cell(node, graph, x.dimension(1 - time_axis), options.cell_clip(), options.proj_clip());
  Values steps = split(graph, x, time_axis, x.dimension(time_axis));
  for (Value& step : steps) step = cell.step(step.as(without_axis(x.shape(), time_axis)));
  node.set_copied(stack(graph, steps, time_axis));
}

void lower_bidirectional_lstm(const Node& node, Emitter& graph) {
  constexpr std::size_t kBackward = 18;
  const auto& options = node.options<fb::BidirectionalLstmOptions>();
  FloatCell(node, graph, options.time_major())
      .lstm_weights(1)
      .lstm_weights(kBackward)
      .state(35, output_width_of(node))
      .state(36, units_of(node))
      .state(37, output_width_of(node, kBackward))
      .state(38, units_of(node, kBackward))
      .optional_sequence(39)
      .weights(40, 48)
      .values(settings_of(options))
      .values({options.merge_outputs(), options.time_major()})
      .values(Emitter::Arguments(8, Graph::Omitted{}))
      .emit_sequence(kBidirectionalSequenceLstm, options.merge_outputs() ? 1 : 2);
}

}  // namespace

Lowerings lstm_lowerings() {
  using enum fb::Code;
  return {{LSTM, lower_lstm},
          {UNIDIRECTIONAL_SEQUENCE_LSTM, lower_sequence_lstm},
          {BIDIRECTIONAL_SEQUENCE_LSTM, lower_bidirectional_lstm}};
}

}  // namespace nnemu::tflite
