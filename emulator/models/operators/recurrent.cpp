#include "emulator/models/operators/recurrent.h"

#include <vector>

#include "emulator/models/lowering/lowering.h"
#include "emulator/models/operators/float_cell.h"

namespace nnemu::source {
namespace {

// NNAPI's RNN and SVDF both give the new state first and the result second. The state is argument 4 of both.
void emit_one_step(const Lowering& node, FloatCell& cell, OperationCode code) {
  const Values results = cell.emit(code, 2);
  node.set_state(4, results[0]);
  node.set(results[1]);
}

}  // namespace

void Rnn::infer(Inference& node) const {
  std::vector<std::uint32_t> widths{node.dimension(1, 0)};
  if (recurrence == Recurrence::kBidirectional) widths.push_back(node.dimension(5, 0));
  infer_recurrent(node, widths, merge_outputs);
}

// Arguments 1 to 4 are the weights, the recurrent weights, the bias and the state. A bidirectional layer has
// the same for its backward cell at 5 to 8, an auxiliary sequence at 9, and that sequence's weights at 10
// and 11.
void Rnn::lower(const Lowering& node, Emitter& emitter) const {
  const auto code = static_cast<std::int32_t>(activation);
  FloatCell cell(node, emitter, time_major);
  cell.weights(1, 4).state(4, node.dimension(1, 0));
  if (recurrence == Recurrence::kOneStep) {
    emit_one_step(node, cell.values({code}), OperationCode::kRnn);
  } else if (recurrence == Recurrence::kSequence) {
    cell.values({code, time_major ? 1 : 0}).emit_sequence(OperationCode::kUnidirectionalSequenceRnn, 1);
  } else {
    cell.weights(5, 8)
        .state(8, node.dimension(5, 0))
        .optional_sequence(9)
        .weights(10, 12)
        .values({code, time_major, merge_outputs})
        .emit_sequence(OperationCode::kBidirectionalSequenceRnn, merge_outputs ? 1 : 2);
  }
}

void Svdf::infer(Inference& node) const {
  if (rank <= 0) invalid("its rank is {}", rank);
  infer_recurrent(node, {node.dimension(1, 0) / rank}, /*merge_outputs=*/false);
}

void Svdf::lower(const Lowering& node, Emitter& emitter) const {
  // TFLite's integer kernel applies no activation, and leaves the clamping to the output's range.
  const Activation applied = node.input(0).is_quant8() ? Activation::kNone : activation;
  emit_one_step(node,
                FloatCell(node, emitter)
                    .weights(1, 4)
                    .state(4, node.elements(2))
                    .values({rank, static_cast<std::int32_t>(applied)}),
                OperationCode::kSvdf);
}

}  // namespace nnemu::source
