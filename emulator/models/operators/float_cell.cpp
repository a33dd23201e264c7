#include "emulator/models/operators/float_cell.h"

#include <optional>

namespace nnemu::source {
namespace {

// Returns the n x n matrix with the vector on its diagonal. It puts n zeros after each element, and reads the
// result as rows of n, which moves each element one column further than the one before.
Value diagonal_matrix(Emitter& emitter, const Value& vector) {
  const std::uint32_t n = vector.dimension(0);
  const Value padded = pad(emitter, vector.as({n, 1}), {0, 0, 0, static_cast<std::int32_t>(n)});
  return slice_axis(emitter, padded.as({n * (n + 1)}), 0, {0, std::int64_t{n} * n}).as({n, n});
}

}  // namespace

FloatCell::FloatCell(const Lowering& node, Emitter& emitter, bool time_major)
    : node_(node),
      emitter_(emitter),
      batch_(node.input(0).dimension(time_major ? 1 : 0)),
      arguments_{real(emitter, node.input(0))} {}

FloatCell& FloatCell::weights(std::size_t first, std::size_t last) {
  for (std::size_t at = first; at < last; ++at) {
    const std::optional<Value> given = node_.optional_input(at);
    arguments_.push_back(given ? Emitter::Argument(real_weights(emitter_, *given)) : Omitted{});
  }
  return *this;
}

FloatCell& FloatCell::lstm_weights(std::size_t first) {
  // The first eight are the input weights and then the recurrent weights of the four gates. A recurrent
  // weight that is a vector stands for a diagonal matrix.
  weights(first, first + 8);
  for (auto recurrent = arguments_.end() - 4; recurrent != arguments_.end(); ++recurrent) {
    const Value* given = std::get_if<Value>(&*recurrent);
    if (given != nullptr && given->rank() == 1) *recurrent = diagonal_matrix(emitter_, *given);
  }
  return weights(first + 8, first + 17);
}

FloatCell& FloatCell::optional_sequence(std::size_t at) {
  const std::optional<Value> given = node_.optional_input(at);
  return values({given ? Emitter::Argument(real(emitter_, *given)) : Omitted{}});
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
  return emitter_.emit_many(code, arguments_, std::vector(results, OperandType{kF32}));
}

void infer_recurrent(Inference& node, std::vector<std::uint32_t> widths, bool merge_outputs) {
  if (merge_outputs && widths.size() == 2) widths = {to_size(std::int64_t{widths[0]} + widths[1])};
  const std::size_t last = axis_in(node.rank(0), -1);
  for (std::size_t at = 0; at < widths.size(); ++at)
    node.set_shape(with_size(node.shape(0), last, widths[at]), at);
  double weights = 0;
  for (std::size_t at = 1; at < node.input_count(); ++at) {
    const bool is_matrix =
        node.has_input(at) && node.rank(at) == 2 && node.input_tensor(at).origin != Origin::kVariable;
    if (is_matrix) weights += static_cast<double>(node.elements(at));
  }
  node.set_work(WorkClass::kRecurrent, weights * extent(node.shape(0), 0, last));
}

}  // namespace nnemu::source
