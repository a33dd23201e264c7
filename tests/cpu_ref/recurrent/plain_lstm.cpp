#include "tests/cpu_ref/recurrent/plain_lstm.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnemu::test {
namespace {

void add_product(const cpu::Tensor& matrix, const Numbers& vector, Numbers& sums) {
  const Numbers weights = matrix.real_values();
  for (std::size_t at = 0; at < weights.size(); ++at)
    sums[at / vector.size()] += weights[at] * vector[at % vector.size()];
}

// Returns the real values of a bias, applying its scale if it has one.
Numbers bias_values(const cpu::Tensor& bias) {
  Numbers values = bias.numbers();
  if (bias.type.scale == 0) return values;
  for (double& value : values) value *= bias.type.scale;
  return values;
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double clipped(double x, double limit) { return limit > 0 ? std::clamp(x, -limit, limit) : x; }

Argument argument_for(const std::optional<cpu::Tensor>& part, bool is_constant) {
  if (!part) return kOmitted;
  return is_constant ? constant(*part) : *part;
}

}  // namespace

Numbers row_of(const Numbers& matrix, std::size_t index, std::size_t width) {
  return {&matrix[index * width], &matrix[index * width] + width};
}

std::vector<LstmOptions> LstmOptions::all() {
  std::vector<LstmOptions> options(16);
  for (std::size_t bits = 0; bits < options.size(); ++bits)
    options[bits] = {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0};
  return options;
}

PlainLstm::PlainLstm(LstmOptions options, std::uint32_t input_width, std::uint32_t units, Maker make,
                     std::uint32_t seed)
    : width_(options.projected ? units / 2 + 1 : units) {
  for (std::size_t gate = options.coupled ? 1 : 0; gate < 4; ++gate) {
    weights_[gate] = make(1, {units, input_width}, ++seed);
    recurrent_[gate] = make(5, {units, width_}, ++seed);
    if (options.peepholes && gate != 2) peepholes_[gate] = make(9, {units}, ++seed);
    biases_[gate] = make(12, {units}, ++seed);
    if (options.normalized) norms_[gate] = make(23, {units}, ++seed);
  }
  if (!options.projected) return;
  projection_ = make(16, {width_, units}, ++seed);
  projection_bias_ = make(17, {width_}, ++seed);
}

std::vector<Argument> PlainLstm::cell_inputs(bool constants) const {
  std::vector<Argument> inputs;
  for (const auto* parts : {&weights_, &recurrent_, &peepholes_, &biases_}) {
    for (std::size_t gate = 0; gate < 4; ++gate) {
      if (parts != &peepholes_ || gate != 2) inputs.push_back(argument_for((*parts)[gate], constants));
    }
  }
  append(inputs, {argument_for(projection_, constants), argument_for(projection_bias_, constants)});
  return inputs;
}

std::vector<Argument> PlainLstm::norm_inputs() const {
  std::vector<Argument> inputs;
  for (const Part& part : norms_) inputs.push_back(argument_for(part, true));
  return inputs;
}

Numbers PlainLstm::gate_sums(std::size_t gate, const Numbers& input, const Numbers& hidden,
                             const Numbers& cell) const {
  Numbers sums(cell.size());
  if (!weights_[gate]) return sums;
  add_product(*weights_[gate], input, sums);
  add_product(*recurrent_[gate], hidden, sums);
  const auto values_or = [&](const Part& part, double absent) {
    return part ? part->real_values() : Numbers(sums.size(), absent);
  };
  const Numbers peephole = values_or(peepholes_[gate], 0);
  for (std::size_t unit = 0; unit < sums.size(); ++unit) sums[unit] += peephole[unit] * cell[unit];
  if (norms_[gate]) {
    const auto count = static_cast<double>(sums.size());
    const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / count;
    const double variance =
        std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / count - mean * mean;
    for (double& sum : sums) sum = (sum - mean) / std::sqrt(variance + 1e-8);
  }
  const Numbers norm = values_or(norms_[gate], 1);
  const Numbers bias = bias_values(*biases_[gate]);
  for (std::size_t unit = 0; unit < sums.size(); ++unit) sums[unit] = sums[unit] * norm[unit] + bias[unit];
  return sums;
}

PlainLstm::State PlainLstm::step(const Numbers& input, const State& before, double cell_clip,
                                 double projection_clip) const {
  const Numbers admit = gate_sums(0, input, before.hidden, before.cell);
  const Numbers keep = gate_sums(1, input, before.hidden, before.cell);
  const Numbers candidate = gate_sums(2, input, before.hidden, before.cell);
  Numbers cell = before.cell;
  for (std::size_t unit = 0; unit < cell.size(); ++unit) {
    const double share = weights_[0] ? logistic(admit[unit]) : 1 - logistic(keep[unit]);
    cell[unit] = clipped(logistic(keep[unit]) * cell[unit] + share * std::tanh(candidate[unit]), cell_clip);
  }
  Numbers gated = gate_sums(3, input, before.hidden, cell);
  for (std::size_t unit = 0; unit < cell.size(); ++unit)
    gated[unit] = logistic(gated[unit]) * std::tanh(cell[unit]);
  if (!projection_) return {gated, cell};

  Numbers hidden = bias_values(*projection_bias_);
  add_product(*projection_, gated, hidden);
  for (double& value : hidden) value = clipped(value, projection_clip);
  return {hidden, cell};
}

}  // namespace nnemu::test
