#include "emulator/models/operators/onnx/recurrent.h"

#include <cmath>

#include "emulator/models/operators/onnx/math.h"
#include "emulator/models/operators/onnx/windows.h"
#include "runtime/operations/internal/windows.h"

namespace nnemu::source::onnx {
namespace {

// Returns 1 for a plain RNN, 3 for a GRU and 4 for an LSTM.
std::uint32_t gate_count(internal::RecurrentCell cell) {
  if (cell == internal::RecurrentCell::kSimple) return 1;
  return cell == internal::RecurrentCell::kLstm || cell == internal::RecurrentCell::kLstmCoupled ? 4 : 3;
}

// These are the positions of LinearAttention's optional arguments.
constexpr std::size_t kLinearAttentionState = 3;
constexpr std::size_t kLinearAttentionDecay = 4;
constexpr std::size_t kLinearAttentionRate = 5;

// Returns the shape of the state: [batch, key heads, size of a key, size of a value].
Dimensions linear_attention_state(const NodeView& node, std::int32_t heads) {
  return {node.shape_of_rank(0, 3)[0], to_size(heads), exact_quotient(node.shape_of_rank(1, 3)[2], heads),
          exact_quotient(node.shape_of_rank(2, 3)[2], heads)};
}

}  // namespace

void RecurrentLayer::infer(Inference& node) const {
  const Dimensions& x = node.shape_of_rank(0, 3);
  const std::uint32_t directions = direction == internal::Direction::kBoth ? 2 : 1;
  const std::uint32_t units = node.shape_of_rank(2, 3)[2];
  const std::uint32_t rows = to_size(std::int64_t{gate_count(cell)} * units);
  if (node.shape(1) != Dimensions{directions, rows, x[2]} ||
      node.shape(2) != Dimensions{directions, rows, units}) {
    invalid("weights of shapes {} and {} do not fit an input of shape {}", to_string(node.shape(1)),
            to_string(node.shape(2)), to_string(x));
  }
  node.set_shape(batch_major ? Dimensions{x[0], x[1], directions, units}
                             : Dimensions{x[0], directions, x[1], units});
  const Dimensions state =
      batch_major ? Dimensions{x[0], directions, units} : Dimensions{directions, x[1], units};
  node.set_shape(state, /*at=*/1);
  node.set_shape(state, /*at=*/2);
  node.set_work(WorkClass::kRecurrent,
                static_cast<double>(node.elements(1) + node.elements(2)) * x[0] * x[1]);
}

void RecurrentLayer::lower(const Lowering& node, Emitter& emitter) const {
  // The kernel wants the time or the direction before the batch.
  const auto swapped = [&](const Value& x) {
    return batch_major ? transpose(emitter, x.of_rank(3), {1, 0, 2}) : x;
  };
  const auto state = [&](std::size_t at) {
    const std::optional<Value> given = node.optional_input(at);
    return or_omitted(given ? swapped(*given) : given);
  };
  constexpr std::size_t kBias = 3;
  constexpr std::size_t kLengths = 4;
  constexpr std::size_t kHiddenState = 5;
  constexpr std::size_t kCellState = 6;
  constexpr std::size_t kPeepholes = 7;
  Emitter::Arguments arguments{swapped(node.input(0)),
                               node.input(1),
                               node.input(2),
                               or_omitted(node.optional_input(kBias)),
                               or_omitted(node.optional_input(kLengths)),
                               state(kHiddenState),
                               state(kCellState),
                               or_omitted(node.optional_input(kPeepholes)),
                               internal::parameter(cell),
                               internal::parameter(direction),
                               clip};
  if (!activations.empty()) {
    Integers functions;
    std::vector<double> alphas;
    std::vector<double> betas;
    for (const GateActivation& activation : activations) {
      functions.push_back(internal::parameter(activation.function));
      alphas.push_back(activation.alpha);
      betas.push_back(activation.beta);
    }
    const OperandType list{kF32, {to_size(as_int(functions.size()))}};
    arguments.insert(arguments.end(), {functions, constant_of(list, alphas), constant_of(list, betas)});
  }
  // Every layer gives all hidden states and the last one. An LSTM, which has four gates, also gives the last
  // cell state.
  const std::vector<OperandType> types(gate_count(cell) == 4 ? 3 : 2, node.input(0).element_type());
  const Values results = emitter.emit_many(internal::kRecurrent, arguments, types);
  node.set(batch_major ? transpose(emitter, results[0], {2, 0, 1, 3}) : results[0]);
  for (std::size_t at = 1; at < results.size(); ++at) node.set(swapped(results[at]), at);
}

void LinearAttention::infer(Inference& node) const {
  const Dimensions state = linear_attention_state(node, key_heads);
  const std::uint32_t group = exact_quotient(to_size(query_heads), key_heads);
  node.set_shape(with_size(node.shape(0), 2, std::int64_t{query_heads} * state[3]));
  node.set_shape(state, /*at=*/1);
  // Each step writes the state once, and reads it for each query and for the delta rule.
  const double passes = 1.0 + group + (node.has_input(kLinearAttentionRate) ? 1 : 0);
  node.set_work(WorkClass::kRecurrent,
                static_cast<double>(element_count(state)) * node.dimension(0, 1) * passes);
}

void LinearAttention::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  // The state has the shape [batch, key heads, size of a key, size of a value].
  const Dimensions shape = linear_attention_state(node, key_heads);
  const std::uint32_t steps = node.dimension(0, 1);
  if (steps == 0 || steps > kMaxUnrolledIterations)
    unsupported("it has {} steps; the limit is {}", steps, kMaxUnrolledIterations);
  const auto at_step = [&](const Value& x, std::uint32_t step) {
    return math.slice(x, /*axis=*/1, {step, 1});
  };
  const Value queries = math.real(node.input(0));
  const Value keys = math.real(node.input(1));
  const Value values = math.real(node.input(2));
  std::optional<Value> decay = math.real(node.optional_input(kLinearAttentionDecay));
  if (decay) decay = math.unary(UnaryFunction::kExp, decay->of_rank(3));
  const std::optional<Value> rate = math.real(node.optional_input(kLinearAttentionRate));

  Value state = node.has_input(kLinearAttentionState) ? math.real(node.input(kLinearAttentionState)).as(shape)
                                                      : emitter.filled(keys.type.with_dimensions(shape), 0);
  Values results;
  for (std::uint32_t step = 0; step < steps; ++step) {
    if (decay) {
      const Dimensions by_row{shape[0], shape[1], exact_quotient(decay->dimension(2), key_heads), 1};
      state = math.multiply(state, at_step(*decay, step).as(by_row));
    }
    const Value key = at_step(keys, step).as({shape[0], shape[1], shape[2], 1});
    Value value = at_step(values, step).as({shape[0], shape[1], 1, shape[3]});
    if (rate) {
      const Value error = math.subtract(value, math.matmul(key, state, /*transpose_a=*/true));
      value = math.multiply(error, at_step(rate->of_rank(3), step).as({shape[0], rate->dimension(2), 1, 1}));
    }
    state = math.add(state, math.multiply(key, value));
    const Value query =
        at_step(queries, step).as({shape[0], shape[1], to_size(query_heads / key_heads), shape[2]});
    results.push_back(math.matmul(query, state).as(with_size(node.output_shape(), 1, 1)));
  }
  node.set(math.scaled(math.concatenate(results, /*axis=*/1), scale != 0 ? scale : 1 / std::sqrt(shape[2])));
  node.set(state, /*at=*/1);
}

// x is [batch, channels, time] and the filter is [channels, 1, taps], where `taps` is the length of the
// window.
void CausalConvolution::infer(Inference& node) const {
  const Dimensions& x = node.shape_of_rank(0, 3);
  const std::uint32_t taps = node.shape_of_rank(1, 3)[2];
  node.set_shape(x);
  node.set_shape(with_size(x, 2, std::int64_t{taps} - 1), 1);
  node.set_work(WorkClass::kDepthwiseConvolution, static_cast<double>(node.elements(0)) * taps);
}

void CausalConvolution::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value x = math.real(node.input(0));
  const std::uint32_t taps = node.dimension(1, 2);
  constexpr std::size_t kPastInputs = 3;
  const Value past = node.has_input(kPastInputs)
                         ? math.real(node.input(kPastInputs))
                         : emitter.filled(x.type.with_dimensions(with_size(x.shape(), 2, taps - 1)), 0);
  const Value sequence = math.concatenate({past, x}, /*axis=*/2);
  Emitter::Arguments arguments{math.transpose(sequence, {0, 2, 1}),
                               math.real(node.input(1)).as({x.dimension(1), taps, 1}),
                               or_omitted(math.real(node.optional_input(2)))};
  append_window(arguments, {{.size = as_int(taps)}});
  // The convolution is depthwise, so the number of groups is the number of channels.
  arguments.emplace_back(as_int(x.dimension(1)));
  const Value result = math.transpose(emitter.emit(internal::kConvolution, arguments), {0, 2, 1});
  node.set(applies_swish ? math.unary(UnaryFunction::kSwish, result, /*alpha=*/1) : result);
  node.set(math.slice(sequence, /*axis=*/2, {x.dimension(2), taps - 1}), 1);
}

}  // namespace nnemu::source::onnx
