// Runs a recurrent cell over a sequence. Every float RNN and LSTM operation consists of one or two such
// layers, and a single step is a sequence of length one.

#include <algorithm>
#include <optional>
#include <vector>

#include "cpu_ref/buffer.h"
#include "cpu_ref/recurrent/cells.h"
#include "cpu_ref/recurrent/float_parts.h"
#include "cpu_ref/recurrent/groups.h"
#include "cpu_ref/strided/strided_copy.h"

namespace nnemu::cpu::recurrent {
namespace {

// Scratch memory that is reused at each step, so that a long sequence needs no more than a short one.
class StepScratch final : public Scratch {
 public:
  explicit StepScratch(Scratch& source) : source_(source) {}
  void reuse() { used_ = 0; }

 private:
  std::byte* take_bytes(std::size_t bytes) override {
    const std::size_t start = used_;
    used_ += aligned_size(bytes);
    if (used_ > capacity_) {
      capacity_ = std::max(used_, 2 * capacity_);
      block_ = source_.take<std::byte>(capacity_);
    }
    return block_ + start;
  }

  Scratch& source_;
  std::byte* block_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

// Returns a view of a sequence operand with its axes in the order step, batch, value.
StridedView sequence_view(const ops::RecurrentParameters& parameters, std::uint32_t width) {
  if (parameters.time_major) return StridedView(Dimensions{parameters.steps, parameters.batches, width});
  return StridedView(Dimensions{parameters.batches, parameters.steps, width}).permuted({1, 0, 2});
}

StridedView time_major_view(const ops::RecurrentParameters& parameters, std::uint32_t width) {
  return StridedView(Dimensions{parameters.steps, parameters.batches, width});
}

// A sequence that a layer reads.
class InputSequence {
 public:
  InputSequence(const KernelSpec& spec, const ops::RecurrentParameters& parameters, std::size_t position)
      : position_(position),
        width_(spec.inputs[position].dimensions().back()),
        step_size_(std::size_t{parameters.batches} * width_),
        reorder_(sequence_view(parameters, width_), time_major_view(parameters, width_), sizeof(float)) {}

  std::size_t step_size() const { return step_size_; }

  const float* in_time_order(const KernelCall& call) const {
    auto* values = call.scratch.take<float>(call.inputs[position_].elements());
    reorder_(call.inputs[position_].data, values);
    return values;
  }

 private:
  std::size_t position_;
  std::uint32_t width_;
  std::size_t step_size_;
  StridedCopy reorder_;
};

// The positions of a layer's results among the outputs.
struct LayerOutputs {
  std::size_t sequence = 0;
  // It is above 0 for the second of two merged layers.
  std::uint32_t first_column = 0;
  // The position of the final hidden state. The final cell state, if any, follows it.
  std::optional<std::size_t> states;
};

class SequenceLayer {
 public:
  SequenceLayer(const KernelSpec& spec, const ops::RecurrentParameters& parameters, std::size_t index,
                const LayerOutputs& outputs);
  void run(const KernelCall& call) const;

 private:
  struct GateMatrices {
    std::size_t index;
    ops::InputPosition bias;
    // It has one matrix for each input sequence, sized for a span of steps.
    std::vector<WeightMatrix> inputs;
    WeightMatrix recurrent;
  };

  // The working memory of one run.
  struct Work {
    std::array<const float*, 2> inputs{};
    // It holds each gate's weighted inputs for a span of steps.
    std::array<float*, ops::kGateCount> weighted{};
    // It holds the contribution of the auxiliary input.
    float* term = nullptr;
    std::optional<std::size_t> span_start;
    CellStep step;
  };

  Work prepare(const KernelCall& call) const;
  void multiply_inputs(const KernelCall& call, Work& work, std::size_t span_start) const;
  void sum_gates(const KernelCall& call, Work& work, std::size_t time, const float* hidden) const;

  // The inputs do not depend on the state, so they are multiplied for a span of steps at once, which is much
  // faster. A span has about this many rows, with one for each step and member of the batch.
  static constexpr std::size_t kRowsAtOnce = 64;

  ops::RecurrentLayer layer_;
  LayerOutputs outputs_;
  bool backward_;
  std::size_t steps_;
  std::size_t span_;       // It counts steps.
  std::size_t gate_size_;  // This and `hidden_size_` count the values of one step.
  std::size_t hidden_size_;
  std::vector<InputSequence> inputs_;
  std::vector<GateMatrices> gates_;
  Cell cell_;
  StridedCopy write_sequence_;
};

SequenceLayer::SequenceLayer(const KernelSpec& spec, const ops::RecurrentParameters& parameters,
                             std::size_t index, const LayerOutputs& outputs)
    : layer_(parameters.layers[index]),
      outputs_(outputs),
      backward_(index == 1),
      steps_(parameters.steps),
      span_(std::max<std::size_t>(std::min(kRowsAtOnce / parameters.batches, steps_), 1)),
      gate_size_(std::size_t{parameters.batches} * layer_.units),
      hidden_size_(std::size_t{parameters.batches} * layer_.width),
      cell_(make_cell(spec, parameters, layer_)),
      write_sequence_(time_major_view(parameters, layer_.width),
                      sequence_view(parameters, spec.outputs[outputs.sequence].dimensions.back())
                          .sliced(2, outputs.first_column, layer_.width),
                      sizeof(float)) {
  inputs_.emplace_back(spec, parameters, layer_.input);
  if (layer_.auxiliary_input) inputs_.emplace_back(spec, parameters, *layer_.auxiliary_input);
  for (std::size_t gate_index = 0; gate_index < ops::kGateCount; ++gate_index) {
    const std::optional<ops::Gate>& gate = layer_.gates[gate_index];
    if (!gate) continue;
    gates_.push_back({.index = gate_index,
                      .bias = gate->norm_weights ? std::nullopt : gate->bias,
                      .recurrent = {spec, *gate->recurrent_weights, parameters.batches}});
    for (const ops::InputPosition weights : {gate->input_weights, gate->auxiliary_weights}) {
      if (weights) gates_.back().inputs.emplace_back(spec, *weights, span_ * parameters.batches);
    }
  }
}

void SequenceLayer::run(const KernelCall& call) const {
  Work work = prepare(call);
  auto* sequence = call.scratch.take<float>(steps_ * hidden_size_);
  StepScratch step_scratch(call.scratch);
  const KernelCall step_call{call.inputs, call.outputs, step_scratch};

  const auto* hidden = call.input<float>(layer_.hidden_state);
  for (std::size_t done = 0; done < steps_; ++done) {
    const std::size_t time = backward_ ? steps_ - 1 - done : done;
    step_scratch.reuse();
    sum_gates(step_call, work, time, hidden);
    hidden = work.step.hidden_state = sequence + time * hidden_size_;
    cell_(step_call, work.step);
  }

  write_sequence_(sequence, call.outputs[outputs_.sequence]);
  if (!outputs_.states) return;
  std::copy_n(hidden, hidden_size_, call.output<float>(*outputs_.states));
  if (layer_.cell_state)
    std::copy_n(work.step.cell_state, gate_size_, call.output<float>(*outputs_.states + 1));
}

SequenceLayer::Work SequenceLayer::prepare(const KernelCall& call) const {
  Work work;
  for (std::size_t index = 0; index < inputs_.size(); ++index)
    work.inputs[index] = inputs_[index].in_time_order(call);
  if (inputs_.size() > 1) work.term = call.scratch.take<float>(span_ * gate_size_);
  for (const GateMatrices& gate : gates_) {
    work.weighted[gate.index] = call.scratch.take<float>(span_ * gate_size_);
    work.step.sums[gate.index] = call.scratch.take<float>(gate_size_);
  }
  if (layer_.cell_state) {
    work.step.cell_state = call.scratch.take<float>(gate_size_);
    std::copy_n(call.input<float>(*layer_.cell_state), gate_size_, work.step.cell_state);
  }
  return work;
}

void SequenceLayer::multiply_inputs(const KernelCall& call, Work& work, std::size_t span_start) const {
  const auto rows_of = [&](std::size_t input) {
    return work.inputs[input] + span_start * inputs_[input].step_size();
  };
  for (const GateMatrices& gate : gates_) {
    Values weighted(work.weighted[gate.index], span_ * gate_size_);
    gate.inputs[0].multiply(call, rows_of(0), gate.bias, weighted.data());
    if (inputs_.size() == 1) continue;
    gate.inputs[1].multiply(call, rows_of(1), std::nullopt, work.term);
    weighted += ConstValues(work.term, weighted.size());
  }
  work.span_start = span_start;
}

void SequenceLayer::sum_gates(const KernelCall& call, Work& work, std::size_t time,
                              const float* hidden) const {
  // The last span is shifted back so that it has the full length.
  const std::size_t span_start = std::min(time / span_ * span_, steps_ - span_);
  if (work.span_start != span_start) multiply_inputs(call, work, span_start);
  for (const GateMatrices& gate : gates_) {
    Values sums(work.step.sums[gate.index], gate_size_);
    gate.recurrent.multiply(call, hidden, std::nullopt, sums.data());
    sums += ConstValues(work.weighted[gate.index] + (time - span_start) * gate_size_, sums.size());
  }
}

LayerOutputs outputs_of_layer(const KernelSpec& spec, const ops::RecurrentParameters& parameters,
                              std::size_t index) {
  if (spec.code == OperationCode::kRnn) return {.sequence = 1, .states = 0};
  if (spec.code == OperationCode::kLstm) return {.sequence = 3, .states = 1};
  const std::size_t sequences = parameters.merge ? 1 : parameters.layers.size();
  LayerOutputs outputs{.sequence = std::min(index, sequences - 1)};
  if (parameters.merge && index == 1) outputs.first_column = parameters.layers[0].width;
  if (spec.outputs.size() > sequences)
    outputs.states = sequences + index * (parameters.layers[0].cell_state ? 2 : 1);
  return outputs;
}

}  // namespace

Result<Kernel> make_float_layers(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::RecurrentParameters::decode(spec));
  std::vector<SequenceLayer> layers;
  layers.reserve(parameters.layers.size());
  for (std::size_t index = 0; index < parameters.layers.size(); ++index)
    layers.emplace_back(spec, parameters, index, outputs_of_layer(spec, parameters, index));
  // LSTM's first output is a scratch buffer with unspecified contents. Clearing it makes runs reproducible.
  const std::size_t unspecified = spec.code == OperationCode::kLstm ? spec.outputs[0].elements() : 0;
  return [layers = std::move(layers), unspecified](const KernelCall& call) {
    std::fill_n(call.output<float>(0), unspecified, 0);
    for (const SequenceLayer& layer : layers) layer.run(call);
    return Status();
  };
}

}  // namespace nnemu::cpu::recurrent
