// Simple recurrent layers and SVDF. Their activation codes are NNAPI's.

#include "emulator/models/tflite/lowerings/float_cell.h"
#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

// Both RNN and SVDF give the new state first.
void emit_one_step(const Node& node, FloatCell& cell) {
  const Values results = cell.emit(node.operation(), 2);
  node.set_state(4, results[0]);
  node.set(results[1]);
}

void lower_rnn(const Node& node, Emitter& graph) {
  const auto activation = static_cast<std::int32_t>(node.options<fb::RnnOptions>().activation());
  emit_one_step(
      node, FloatCell(node, graph).weights(1, 4).state(4, node.input(1).dimension(0)).values({activation}));
}

void lower_svdf(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::SvdfOptions>();
  // TFLite's integer kernel applies no activation, and leaves the clamping to the output's range.
  const fb::Activation activation = node.input(0).is_quant8() ? fb::Activation::NONE : options.activation();
  emit_one_step(node, FloatCell(node, graph)
                          .weights(1, 4)
                          .state(4, node.input(2).elements())
                          .values({options.rank(), static_cast<std::int32_t>(activation)}));
}

void lower_sequence_rnn(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::SequenceRnnOptions>();
  FloatCell(node, graph, options.time_major())
      .weights(1, 4)
      .state(4, node.input(1).dimension(0))
      .values({static_cast<std::int32_t>(options.activation()), options.time_major() ? 1 : 0})
      .emit_sequence(OperationCode::kUnidirectionalSequenceRnn, 1);
}

void lower_bidirectional_rnn(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::BidirectionalRnnOptions>();
  FloatCell(node, graph, options.time_major())
      .weights(1, 4)
      .state(4, node.input(1).dimension(0))
      .weights(5, 8)
      .state(8, node.input(5).dimension(0))
      .optional_sequence(9)
      .weights(10, 12)
      .values(
          {static_cast<std::int32_t>(options.activation()), options.time_major(), options.merge_outputs()})
      .emit_sequence(OperationCode::kBidirectionalSequenceRnn, options.merge_outputs() ? 1 : 2);
}

}  // namespace

Lowerings recurrent_lowerings() {
  using enum fb::Code;
  return {{RNN, lower_rnn, OperationCode::kRnn},
          {SVDF, lower_svdf, OperationCode::kSvdf},
          {UNIDIRECTIONAL_SEQUENCE_RNN, lower_sequence_rnn},
          {BIDIRECTIONAL_SEQUENCE_RNN, lower_bidirectional_rnn}};
}

}  // namespace nnemu::tflite
