// The kernel of QUANTIZED_LSTM, which has 8-bit weights and activations, and 16-bit gates and cell state.
//
// Android's kernel is correct only with norm weights, no peepholes, and either a projection or a hidden zero
// point of 0. In the other cases this kernel follows TensorFlow Lite: it adds the biases when there are no
// norm weights, gives peepholes the real cell state, and adds the hidden zero point instead of subtracting
// it.

#include <algorithm>
#include <array>
#include <cmath>

#include "cpu_ref/math/fixed_point.h"
#include "cpu_ref/recurrent/fixed_tables.h"
#include "cpu_ref/recurrent/groups.h"
#include "cpu_ref/recurrent/integer_loops.h"
#include "runtime/operations/recurrent/recurrent.h"

namespace nnemu::cpu::recurrent {
namespace {

using Sums = std::span<std::int32_t>;

// The multipliers that convert each of a gate's terms to the gate's own scale.
struct GateMultipliers {
  Multiplier input;
  Multiplier recurrent;
  Multiplier peephole;
  Multiplier norm;
};

float scale_at(const KernelSpec& spec, ops::InputPosition input) {
  return input ? spec.inputs[*input].type->scale : 0;
}

// Returns the range of quantised values that a clip allows. A clip that rounds down to 0 has no effect.
template <class T>
std::pair<std::int32_t, std::int32_t> clip_range(float clip, float scale) {
  const std::int32_t limit = clip > 0 ? saturate<T>(clip / scale) : 0;
  if (limit > 0) return {-limit, limit};
  return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

// Applies integer layer normalisation: it normalises the sums, multiplies by the weights and adds the biases,
// with 10 extra fractional bits. It must match TensorFlow Lite's tensor_utils::ApplyLayerNorm bit for bit,
// because Android's QUANTIZED_LSTM uses that algorithm.
void normalize_sums(Sums sums, const std::int16_t* weights, const std::int32_t* biases,
                    std::int32_t* results) {
  constexpr int kExtraBits = 10;
  constexpr std::int64_t kOne = 1 << kExtraBits;
  std::int64_t total = 0;
  std::int64_t squares = 0;
  for (const std::int64_t sum : sums) {
    total += sum;
    squares += sum * sum;
  }
  const std::int64_t mean = kOne * total / std::ssize(sums);
  const std::int64_t variance = (squares * (kOne * kOne / std::ssize(sums)) - mean * mean) / (kOne * kOne);
  const Multiplier inverse_deviation = inverse_square_root(saturate<std::int32_t>(variance));
  for (std::size_t unit = 0; unit < sums.size(); ++unit) {
    const std::int64_t normal = inverse_deviation.apply(static_cast<std::int32_t>(kOne * sums[unit] - mean));
    results[unit] = saturate<std::int32_t>(rounding_shift(normal * weights[unit] + biases[unit], kExtraBits));
  }
}

void subtract_zero_point(const OperandView& tensor, std::size_t row, std::span<std::int16_t> values) {
  const std::span stored(tensor.as<std::int8_t>() + row * values.size(), values.size());
  std::ranges::transform(stored, values.begin(),
                         [zero = tensor.type->zero_point](std::int8_t value) { return value - zero; });
}

class QuantizedLstm {
 public:
  QuantizedLstm(const KernelSpec& spec, const ops::QuantizedLstmParameters& parameters);
  Status operator()(const KernelCall& call) const;

 private:
  // The working values for one row of the batch.
  struct Row {
    const KernelCall& call;
    // The next three hold quantised values minus their zero points.
    std::span<std::int16_t> input;
    std::span<std::int16_t> hidden;  // It comes from the previous step.
    std::span<std::int16_t> gated;   // The input of the projection.
    Sums terms;                      // It holds 32-bit values that have not been scaled yet.
    std::array<Sums, ops::kGateCount> gates;
  };

  void multiply(const Row& row, std::size_t weights, std::span<const std::int16_t> vector,
                ops::InputPosition bias, std::size_t count) const;
  Sums sum_gate(const Row& row, ops::GateIndex index, const std::int16_t* cell) const;
  void scale_terms(const Row& row, Multiplier multiplier, Sums results, std::int32_t start = 0) const;
  void update_cell(const Row& row, const std::int16_t* before, std::int16_t* after) const;
  void write_hidden(const Row& row, const std::int16_t* cell, std::int8_t* hidden) const;

  ops::RecurrentLayer layer_;
  // The cell state's scale is 2 to this power, so the cell state has 15 + cell_exponent_ integer bits.
  int cell_exponent_;
  // "Gated" means the output gate times tanh(cell state), before any projection. NNAPI's parameters call that
  // value the hidden state.
  std::int32_t gated_zero_point_;
  Rounding rounding_;
  std::array<GateMultipliers, ops::kGateCount> multipliers_;
  Multiplier gated_multiplier_;
  Multiplier projection_multiplier_;
  std::pair<std::int32_t, std::int32_t> cell_range_;
  std::pair<std::int32_t, std::int32_t> hidden_range_;
  IntegerLoops loops_ = integer_loops();
  const FixedTable& logistic_ = FixedTable::logistic();
  const FixedTable& gate_tanh_ = FixedTable::tanh();
  const FixedTable& cell_tanh_ = FixedTable::tanh(15 + cell_exponent_);
};

QuantizedLstm::QuantizedLstm(const KernelSpec& spec, const ops::QuantizedLstmParameters& parameters)
    : layer_(parameters.layers[0]),
      cell_exponent_(parameters.cell_exponent),
      gated_zero_point_(parameters.hidden_zero_point),
      rounding_(spec.rounding),
      gated_multiplier_(Multiplier::of(0x1p-30F / parameters.hidden_scale)),
      cell_range_(clip_range<std::int16_t>(parameters.cell_clip, scale_at(spec, layer_.cell_state))) {
  const float hidden_scale = scale_at(spec, layer_.hidden_state);
  const float projection_scale = scale_at(spec, layer_.projection_weights);
  projection_multiplier_ = Multiplier::of(projection_scale * parameters.hidden_scale / hidden_scale);
  // Android quantises this clip with the scale of the weights, not that of the result.
  hidden_range_ =
      clip_range<std::int8_t>(layer_.projection_weights ? parameters.projection_clip : 0, projection_scale);

  for (std::size_t index = 0; index < ops::kGateCount; ++index) {
    if (!layer_.gates[index]) continue;
    const ops::Gate& gate = *layer_.gates[index];
    const auto to_gate = [&](ops::InputPosition weights, float scale) {
      return Multiplier::of(scale_at(spec, weights) * scale / parameters.gate_scales[index]);
    };
    multipliers_[index] = {.input = to_gate(gate.input_weights, scale_at(spec, layer_.input)),
                           .recurrent = to_gate(gate.recurrent_weights, hidden_scale),
                           .peephole = to_gate(gate.peephole, std::ldexp(1.0F, cell_exponent_)),
                           .norm = Multiplier::of(4096.0 * scale_at(spec, gate.norm_weights))};
  }
}

Status QuantizedLstm::operator()(const KernelCall& call) const {
  const auto shorts = [&](std::size_t count) {
    return std::span(call.scratch.take<std::int16_t>(count), count);
  };
  const auto sums = [&, count = std::max(layer_.units, layer_.width)] {
    return Sums(call.scratch.take<std::int32_t>(count), count);
  };
  const OperandView& input = call.inputs[layer_.input];
  const Row row{call,   shorts(input.dimension(1)),      shorts(layer_.width), shorts(layer_.units),
                sums(), {sums(), sums(), sums(), sums()}};
  for (std::size_t batch = 0; batch < input.dimension(0); ++batch) {
    subtract_zero_point(input, batch, row.input);
    subtract_zero_point(call.inputs[layer_.hidden_state], batch, row.hidden);
    std::int16_t* cell = call.output<std::int16_t>(1) + batch * layer_.units;
    update_cell(row, call.input<std::int16_t>(*layer_.cell_state) + batch * layer_.units, cell);
    write_hidden(row, cell, call.output<std::int8_t>(0) + batch * layer_.width);
  }
  // Outputs 0 and 2 are both the new hidden state. Output 1 is the new cell state.
  std::copy_n(call.outputs[0], std::size_t{input.dimension(0)} * layer_.width, call.outputs[2]);
  return {};
}

// Sets the first `count` terms to a matrix times a vector, plus any bias.
void QuantizedLstm::multiply(const Row& row, std::size_t weights, std::span<const std::int16_t> vector,
                             ops::InputPosition bias, std::size_t count) const {
  if (bias) {
    std::copy_n(row.call.input<std::int32_t>(*bias), count, row.terms.begin());
  } else {
    std::fill_n(row.terms.begin(), count, 0);
  }
  loops_.add_signed_products(row.call.input<std::int8_t>(weights), vector, row.terms.first(count));
}

// Sets each result to `start` plus its scaled term, saturated to 16 bits.
void QuantizedLstm::scale_terms(const Row& row, Multiplier multiplier, Sums results,
                                std::int32_t start) const {
  std::ranges::fill(results, start);
  loops_.add_scaled(row.terms.data(), multiplier, rounding_, results);
}

Sums QuantizedLstm::sum_gate(const Row& row, ops::GateIndex index, const std::int16_t* cell) const {
  const ops::Gate& gate = *layer_.gates[index];
  const GateMultipliers& multipliers = multipliers_[index];
  const Sums sums = row.gates[index].first(layer_.units);

  multiply(row, *gate.input_weights, row.input, gate.norm_weights ? std::nullopt : gate.bias, sums.size());
  scale_terms(row, multipliers.input, sums);
  multiply(row, *gate.recurrent_weights, row.hidden, std::nullopt, sums.size());
  loops_.add_scaled(row.terms.data(), multipliers.recurrent, rounding_, sums);
  if (gate.peephole) {
    std::transform(cell, cell + sums.size(), row.call.input<std::int16_t>(*gate.peephole), row.terms.begin(),
                   std::multiplies());
    loops_.add_scaled(row.terms.data(), multipliers.peephole, rounding_, sums);
  }
  if (gate.norm_weights) {
    normalize_sums(sums, row.call.input<std::int16_t>(*gate.norm_weights),
                   row.call.input<std::int32_t>(*gate.bias), row.terms.data());
    scale_terms(row, multipliers.norm, sums);
  }
  return sums;
}

void QuantizedLstm::update_cell(const Row& row, const std::int16_t* before, std::int16_t* after) const {
  const Sums forget = sum_gate(row, ops::kForgetGate, before);
  const Sums candidate = sum_gate(row, ops::kCellGate, before);
  const Sums input = layer_.gates[ops::kInputGate] ? sum_gate(row, ops::kInputGate, before) : Sums();
  for (std::size_t unit = 0; unit < layer_.units; ++unit) {
    const std::int32_t keep = logistic_(forget[unit]);
    const std::int32_t admit = input.empty() ? 32767 - keep : logistic_(input[unit]);
    const std::int32_t cell = rounding_shift(keep * before[unit], 15) +
                              rounding_shift(admit * gate_tanh_(candidate[unit]), 30 + cell_exponent_);
    after[unit] = static_cast<std::int16_t>(std::clamp(cell, cell_range_.first, cell_range_.second));
  }
}

void QuantizedLstm::write_hidden(const Row& row, const std::int16_t* cell, std::int8_t* hidden) const {
  const Sums sums = sum_gate(row, ops::kOutputGate, cell);
  for (std::size_t unit = 0; unit < sums.size(); ++unit)
    row.terms[unit] = logistic_(sums[unit]) * cell_tanh_(cell[unit]);
  scale_terms(row, gated_multiplier_, sums, gated_zero_point_);

  // These results share their memory with `sums`, so without a projection they are already complete.
  const Sums results = row.gates[ops::kOutputGate].first(layer_.width);
  if (layer_.projection_weights) {
    std::ranges::transform(sums, row.gated.begin(), [&](std::int32_t value) {
      return saturate<std::int8_t>(value) - gated_zero_point_;
    });
    multiply(row, *layer_.projection_weights, row.gated, layer_.projection_bias, results.size());
    scale_terms(row, projection_multiplier_, results, row.call.inputs[layer_.hidden_state].type->zero_point);
  }
  std::ranges::transform(results, hidden, [range = hidden_range_](std::int32_t value) {
    return std::clamp(value, range.first, range.second);
  });
}

}  // namespace

Result<Kernel> make_quantized_lstm(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::QuantizedLstmParameters::decode(spec));
  return QuantizedLstm(spec, parameters);
}

}  // namespace nnemu::cpu::recurrent
