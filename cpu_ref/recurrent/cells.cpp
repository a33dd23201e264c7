#include "cpu_ref/recurrent/cells.h"

#include <cmath>
#include <optional>

#include "cpu_ref/recurrent/float_parts.h"

namespace nnemu::cpu::recurrent {
namespace {

// A limit of 0 means that there is no clipping.
void clip_values(Values values, float limit) {
  if (limit > 0) values = values.max(-limit).min(limit);
}

class LstmCell {
 public:
  LstmCell(const KernelSpec& spec, const ops::RecurrentParameters& parameters,
           const ops::RecurrentLayer& layer)
      : layer_(layer),
        batches_(parameters.batches),
        cell_clip_(parameters.cell_clip),
        projection_clip_(parameters.projection_clip),
        activation_(parameters.activation) {
    if (layer.projection_weights) projection_.emplace(spec, *layer.projection_weights, batches_);
  }

  void operator()(const KernelCall& call, const CellStep& step) const {
    Values cell(step.cell_state, batches_ * layer_.units);
    const Values forget = finish_gate(call, step, ops::kForgetGate);
    Values candidate = finish_gate(call, step, ops::kCellGate);
    if (layer_.gates[ops::kInputGate]) {
      cell = forget * cell + finish_gate(call, step, ops::kInputGate) * candidate;
    } else {
      cell = forget * cell + (1 - forget) * candidate;
    }
    clip_values(cell, cell_clip_);

    // The candidate is no longer needed, so its buffer can hold the input of the projection.
    Values gated(projection_ ? candidate.data() : step.hidden_state, cell.size());
    activation_(cell.data(), gated.data(), cell.size());
    gated *= finish_gate(call, step, ops::kOutputGate);
    if (!projection_) return;
    projection_->multiply(call, gated.data(), layer_.projection_bias, step.hidden_state);
    clip_values(Values(step.hidden_state, batches_ * layer_.width), projection_clip_);
  }

 private:
  // Adds the peephole term for the current cell state, applies layer normalisation, and then the gate's
  // activation.
  Values finish_gate(const KernelCall& call, const CellStep& step, ops::GateIndex index) const {
    const ops::Gate& gate = *layer_.gates[index];
    const auto vector = [&](ops::InputPosition input) {
      return ConstValues(call.input<float>(*input), layer_.units);
    };
    for (Eigen::Index batch = 0; batch < batches_; ++batch) {
      Values sums(step.sums[index] + batch * layer_.units, layer_.units);
      if (gate.peephole)
        sums += vector(gate.peephole) * ConstValues(step.cell_state + batch * layer_.units, layer_.units);
      if (gate.norm_weights) {
        sums -= sums.mean();
        const float inverse_deviation = 1 / std::sqrt(sums.square().mean() + 1e-8F);
        sums = sums * inverse_deviation * vector(gate.norm_weights) + vector(gate.bias);
      }
    }
    Values all(step.sums[index], batches_ * layer_.units);
    (index == ops::kCellGate ? activation_ : logistic_)(all.data(), all.data(), all.size());
    return all;
  }

  ops::RecurrentLayer layer_;
  Eigen::Index batches_;
  float cell_clip_;
  float projection_clip_;
  CellFunction activation_;
  CellFunction logistic_{ops::CellActivation::kLogistic};
  std::optional<WeightMatrix> projection_;
};

}  // namespace

Cell make_cell(const KernelSpec& spec, const ops::RecurrentParameters& parameters,
               const ops::RecurrentLayer& layer) {
  if (layer.cell_state) return LstmCell(spec, parameters, layer);
  return [activation = CellFunction(parameters.activation),
          count = std::size_t{parameters.batches} * layer.units](const KernelCall&, const CellStep& step) {
    activation(step.sums[0], step.hidden_state, count);
  };
}

}  // namespace nnemu::cpu::recurrent
