#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>
#include "cpu_ref/buffer.h"
#include "cpu_ref/gemm/gemm.h"
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/functions.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/internal/vector_loops.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::cpu::internal {
namespace {

using CellInput = op::RecurrentParameters::Input;

// Runs one direction of a recurrent layer. The input's share of the gates is one product for the whole
// sequence, and the hidden state's share is a product for each step.
class RecurrentPass {
 public:
  RecurrentPass(const KernelSpec& spec, const op::RecurrentParameters& layer, std::size_t index)
      : layer_(layer),
        index_(index),
        units_(layer.units),
        width_(layer.gates() * units_),
        recurrent_width_(layer.cell == op::RecurrentCell::kGru ? 2 * units_ : width_),
        from_input_(product(spec, CellInput::kWeights, std::size_t{layer.steps} * layer.batches, 0, width_)),
        from_hidden_(product(spec, CellInput::kRecurrentWeights, layer.batches, 0, recurrent_width_)) {
    if (recurrent_width_ < width_)
      from_reset_hidden_ =
          product(spec, CellInput::kRecurrentWeights, layer.batches, recurrent_width_, units_);
    const std::size_t each = layer.activations.size() / layer.directions();
    for (std::size_t i = 0; i < each; ++i)
      activations_.push_back(unary_loop<float>(layer.activations[index * each + i]));
  }

  void run(const KernelCall& call, std::span<const std::int64_t> lengths) const {
    const std::size_t batches = layer_.batches;
    const std::size_t state_size = batches * units_;
    const auto initial_state = [&](std::size_t input) {
      auto* state = call.scratch.take<float>(state_size);
      const auto* given = optional_input<float>(call, input);
      given ? std::copy_n(given + index_ * state_size, state_size, state)
            : std::fill_n(state, state_size, 0.0F);
      return state;
    };
    const State state{.hidden = initial_state(CellInput::kHidden),
                      .cell = initial_state(CellInput::kCell),
                      .input_sums = call.scratch.take<float>(layer_.steps * batches * width_),
                      .hidden_sums = call.scratch.take<float>(batches * width_),
                      .reset_hidden = call.scratch.take<float>(state_size)};
    from_input_.run({call.inputs[CellInput::kInput].data, call.inputs[CellInput::kWeights].data,
                     bias(call, 0), state.input_sums},
                    call.scratch);
    std::fill_n(state.reset_hidden, state_size, 0.0F);
    for (std::int64_t step = 0; step < layer_.steps; ++step) advance(call, state, lengths, step);
    std::copy_n(state.hidden, state_size, call.output<float>(1) + index_ * state_size);
    if (call.outputs.size() > 2)
      std::copy_n(state.cell, state_size, call.output<float>(2) + index_ * state_size);
  }

 private:
  struct State {
    float* hidden;
    float* cell;
    float* input_sums;
    float* hidden_sums;
    float* reset_hidden;
  };

  // Returns the GEMM that multiplies by `columns` of this direction's weight rows, starting at row `first`.
  // Each row of sums holds all gates.
  Gemm product(const KernelSpec& spec, std::size_t weights, std::size_t rows, std::size_t first,
               std::size_t columns) const {
    const std::size_t depth = spec.inputs[weights].dimension(2);
    GemmGeometry product = GemmGeometry::of_matrices(rows, depth, columns);
    product.vertical.output_step = static_cast<std::ptrdiff_t>(width_);
    product.matrices.first = (index_ * width_ + first) * depth;
    product.planes.first = {.output = first, .channel = first};
    return Gemm({product}, {*spec.inputs[0].type, spec.inputs[weights], spec.outputs[0],
                            ops::Activation::kNone, spec.accumulation});
  }

  // Returns the bias for the input if `part` is 0, and that for the hidden state if it is 1.
  const float* bias(const KernelCall& call, std::size_t part) const {
    const auto* all = optional_input<float>(call, CellInput::kBias);
    return all ? all + (2 * index_ + part) * width_ : nullptr;
  }

  void multiply_hidden(const Gemm& product, const KernelCall& call, const float* hidden, float* sums) const {
    step_scratch_->reset();
    product.run({hidden, call.inputs[CellInput::kRecurrentWeights].data, bias(call, 1), sums},
                *step_scratch_);
  }

  // Computes one step of every sequence. A cell with three gates is a GRU.
  void advance(const KernelCall& call, const State& state, std::span<const std::int64_t> lengths,
               std::int64_t step) const {
    const bool backwards = layer_.direction == op::Direction::kReverse || index_ == 1;
    // Calls visit(batch, time, gates) for each sequence that has not ended.
    const auto for_each_sequence = [&](const auto& visit) {
      for (std::size_t batch = 0; batch < layer_.batches; ++batch) {
        const std::int64_t length = lengths.empty() ? layer_.steps : lengths[batch];
        const std::size_t time = backwards ? length - 1 - step : step;
        if (step < length) visit(batch, time, state.input_sums + (time * layer_.batches + batch) * width_);
      }
    };
    multiply_hidden(from_hidden_, call, state.hidden, state.hidden_sums);
    if (layer_.gates() == 3) {
      for_each_sequence([&](std::size_t batch, std::size_t /*time*/, float* gates) {
        add_(gates, 1, state.hidden_sums + batch * width_, gates, 2 * units_);
        activate(0, gates, 2 * units_);
        for (std::size_t i = 0; i < units_; ++i)
          state.reset_hidden[batch * units_ + i] = gates[units_ + i] * state.hidden[batch * units_ + i];
      });
      if (from_reset_hidden_)
        multiply_hidden(*from_reset_hidden_, call, state.reset_hidden, state.hidden_sums);
    }
    for_each_sequence([&](std::size_t batch, std::size_t time, float* gates) {
      float* hidden = state.hidden + batch * units_;
      const float* sums = state.hidden_sums + batch * width_;
      if (layer_.gates() == 3) {
        update_gru(gates, sums, hidden);
      } else if (layer_.is_lstm()) {
        update_lstm(gates, sums, optional_input<float>(call, CellInput::kPeepholes),
                    state.cell + batch * units_, hidden);
      } else {
        add_(gates, 1, sums, hidden, units_);
        activate(0, hidden, units_);
      }
      std::copy_n(
          hidden, units_,
          call.output<float>() + ((time * layer_.directions() + index_) * layer_.batches + batch) * units_);
    });
  }

  void activate(std::size_t activation, float* values, std::size_t count) const {
    for (std::size_t i = 0; layer_.clip > 0 && i < count; ++i)
      values[i] = std::clamp(values[i], -layer_.clip, layer_.clip);
    activations_[activation](values, values, count);
  }

  // The update and reset gates are already complete.
  void update_gru(float* gates, const float* sums, float* hidden) const {
    const float* update = gates;
    const float* reset = gates + units_;
    float* candidate = gates + 2 * units_;
    for (std::size_t i = 0; i < units_; ++i)
      candidate[i] += (from_reset_hidden_ ? 1 : reset[i]) * sums[2 * units_ + i];
    activate(1, candidate, units_);
    for (std::size_t i = 0; i < units_; ++i)
      hidden[i] = (1 - update[i]) * candidate[i] + update[i] * hidden[i];
  }

  void update_lstm(float* gates, const float* sums, const float* peepholes, float* cell,
                   float* hidden) const {
    enum LstmGate : std::size_t { kInputGate, kOutputGate, kForgetGate, kCellGate };
    const auto complete = [&](LstmGate gate) {
      float* values = gates + gate * units_;
      for (std::size_t i = 0; peepholes && gate != kCellGate && i < units_; ++i)
        values[i] += peepholes[(3 * index_ + gate) * units_ + i] * cell[i];
      activate(gate == kCellGate ? 1 : 0, values, units_);
      return values;
    };
    add_(gates, 1, sums, gates, width_);
    const float* input = complete(kInputGate);
    const float* forget = complete(kForgetGate);
    const float* candidate = complete(kCellGate);
    const bool is_coupled = layer_.cell == op::RecurrentCell::kLstmCoupled;
    for (std::size_t i = 0; i < units_; ++i)
      cell[i] = (is_coupled ? 1 - input[i] : forget[i]) * cell[i] + input[i] * candidate[i];
    const float* output = complete(kOutputGate);  // Its peephole sees the new cell state.
    activations_[2](cell, hidden, units_);
    for (std::size_t i = 0; i < units_; ++i) hidden[i] *= output[i];
  }

  op::RecurrentParameters layer_;
  // The index of the direction. It is 1 only for the backward pass of a bidirectional layer.
  std::size_t index_;
  std::size_t units_;
  std::size_t width_;            // The width of all the gates together.
  std::size_t recurrent_width_;  // The width of the gates that read the hidden state directly.
  Gemm from_input_;
  Gemm from_hidden_;
  // It is set only for a GRU that applies its reset gate to the hidden state before multiplying by the
  // weights.
  std::optional<Gemm> from_reset_hidden_;
  // Activation 0 is for the gates or a plain RNN's state, 1 for the candidate, and 2 for an LSTM's cell
  // state.
  std::vector<UnaryLoop<float>> activations_;
  WeightedSumLoop add_ = choose_weighted_sum_loop();
  // A GEMM takes new scratch memory at each step. It needs a buffer of its own, because the executor's cannot
  // be reset while a kernel runs.
  std::shared_ptr<ScratchBuffer> step_scratch_ = std::make_shared<ScratchBuffer>();
};

Result<Kernel> make_recurrent(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(layer, op::RecurrentParameters::decode(spec));
  std::vector<RecurrentPass> passes;
  for (std::size_t index = 0; index < layer.directions(); ++index) passes.emplace_back(spec, layer, index);
  return [passes, steps = layer.steps, count = spec.outputs[0].elements()](const KernelCall& call) {
    std::span<const std::int64_t> lengths;
    if (!call.inputs[CellInput::kLengths].omitted) {
      lengths = read_indices(call, CellInput::kLengths);
      std::fill_n(call.output<float>(), count, 0.0F);  // The steps after the end of a sequence give zeros.
    }
    for (const std::int64_t length : lengths) {
      if (length < 0 || length > steps)
        return op_failed("a length is {}; it must be from 0 to {}", length, steps);
    }
    for (const RecurrentPass& pass : passes) pass.run(call, lengths);
    return Status();
  };
}

}  // namespace

void add_recurrent_layer(KernelMakers& all) { all[op::kRecurrent] = via_floats(make_recurrent); }

}  // namespace nnemu::cpu::internal
