#include "emulator/models/tflite/lowerings/float_cell.h"

#include "emulator/models/tflite/blocks/conversion.h"
#include "emulator/models/tflite/blocks/movement.h"

namespace nnemu::tflite {
namespace {

// Rows of n + 1 that start with the vector's elements, read as rows of n, have them on the diagonal.
Value diagonal_matrix(Emitter& graph, const Value& vector) {
  const std::uint32_t n = vector.dimension(0);
  const Value padded = pad(graph, vector.as({n, 1}), {0, 0, 0, static_cast<std::int32_t>(n)});
  return slice_axis(graph, padded.as({n * (n + 1)}), 0, {0, std::int64_t{n} * n}).as({n, n});
}

}  // namespace

FloatCell::FloatCell(const Node& node, Emitter& graph, bool time_major)
    : node_(node),
      graph_(graph),
      batch_(node.input(0).dimension(time_major ? 1 : 0)),
      arguments_{real(graph, node.input(0))} {}

FloatCell& FloatCell::weights(std::size_t first, std::size_t last) {
  for (std::size_t at = first; at < last; ++at) {
    const std::optional<Value> given = node_.optional_input(at);
    arguments_.push_back(given ? Emitter::Argument(real_weights(graph_, *given)) : Graph::Omitted{});
  }
  return *this;
}

FloatCell& FloatCell::lstm_weights(std::size_t first) {
  weights(first, first + 8);
  for (auto recurrent = arguments_.end() - 4; recurrent != arguments_.end(); ++recurrent) {
    const Value* given = std::get_if<Value>(&*recurrent);
    if (given != nullptr && given->rank() == 1) *recurrent = diagonal_matrix(graph_, *given);
  }
  return weights(first + 8, first + 17);
}

FloatCell& FloatCell::optional_sequence(std::size_t at) {
  const std::optional<Value> given = node_.optional_input(at);
  return values({given ? Emitter::Argument(real(graph_, *given)) : Graph::Omitted{}});
}

FloatCell& FloatCell::state(std::size_t at, std::size_t width) {
  states_.push_back(at);
  return values({node_.state(at, {kF32, {batch_, to_size(static_cast<std::int64_t>(width))}})});
}

FloatCell& FloatCell::values(const Emitter::Arguments& more) {
  arguments_.insert(arguments_.end(), more.begin(), more.end());
  return *this;
}

void FloatCell::emit_sequence(OperationCode code, std::size_t outputs) {
  const Values results = emit(code, outputs + states_.size());
  for (std::size_t at = 0; at < outputs; ++at) node_.set(results[at], at);
  for (std::size_t at = 0; at < states_.size(); ++at) node_.set_state(states_[at], results[outputs + at]);
}

Values FloatCell::emit(OperationCode code, std::size_t results) {
  return graph_.emit_many(code, arguments_, std::vector(results, OperandType{kF32}));
}

}  // namespace nnemu::tflite
