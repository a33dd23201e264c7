// The kernel of QUANTIZED_16BIT_LSTM, in which every scale is fixed except that of the weights. It must match
// TensorFlow Lite's quantised LstmCell bit for bit, because Android uses that kernel.

#include <algorithm>
#include <numeric>

#include "cpu_ref/recurrent/fixed_tables.h"
#include "cpu_ref/recurrent/groups.h"
#include "cpu_ref/recurrent/integer_loops.h"
#include "runtime/operations/recurrent/recurrent.h"

namespace nnemu::cpu::recurrent {
namespace {

class Lstm16 {
 public:
  explicit Lstm16(const KernelSpec& spec)
      : width_(spec.inputs[0].dimension(1)),
        units_(spec.inputs[At::kCellState].dimension(1)),
        weight_zero_point_(spec.inputs[At::kInputWeights].type->zero_point),
        multiplier_(Multiplier::of(4096.0 * spec.inputs[At::kBiases].type->scale)),
        rounding_(spec.rounding) {}

  Status operator()(const KernelCall& call) const {
    const std::span vector(call.scratch.take<std::int16_t>(width_ + units_), width_ + units_);
    const std::span sums(call.scratch.take<std::int32_t>(ops::kGateCount * units_), ops::kGateCount * units_);
    const std::span gates(call.scratch.take<std::int32_t>(sums.size()), sums.size());
    const auto centred = [](std::uint8_t value) { return value - kZeroPoint; };
    for (std::size_t batch = 0; batch < call.inputs[0].dimension(0); ++batch) {
      const std::span input(call.input<std::uint8_t>(0) + batch * width_, width_);
      const std::span hidden(call.input<std::uint8_t>(At::kHiddenState) + batch * units_, units_);
      std::ranges::transform(hidden, std::ranges::transform(input, vector.begin(), centred).out, centred);
      sum_gates(call, vector, sums);
      std::ranges::fill(gates, 0);
      loops_.add_scaled(sums.data(), multiplier_, rounding_, gates);
      update_states(call, batch * units_, gates);
    }
    return {};
  }

 private:
  using At = ops::Lstm16Inputs;
  static constexpr std::int32_t kZeroPoint = 128;  // It applies to the input and the hidden state.

  // Android concatenates the recurrent weights before the input weights, but the input before the hidden
  // state. Models are converted to suit that, so the recurrent weights multiply the start of the vector here
  // too.
  void sum_gates(const KernelCall& call, std::span<const std::int16_t> vector,
                 std::span<std::int32_t> all) const {
    const std::int64_t offset =
        weight_zero_point_ * std::accumulate(vector.begin(), vector.end(), std::int64_t{0});
    for (std::size_t gate = 0; gate < ops::kGateCount; ++gate) {
      const std::span sums = all.subspan(gate * units_, units_);
      const std::span biases(call.input<std::int32_t>(At::kBiases + gate), units_);
      std::ranges::transform(biases, sums.begin(),
                             [offset](std::int32_t bias) { return wrap(bias - offset); });
      loops_.add_unsigned_products(call.input<std::uint8_t>(At::kRecurrentWeights + gate),
                                   vector.first(units_), sums);
      loops_.add_unsigned_products(call.input<std::uint8_t>(At::kInputWeights + gate), vector.last(width_),
                                   sums);
    }
  }

  // The cell state has 4 integer bits, and the hidden state has none.
  void update_states(const KernelCall& call, std::size_t first, std::span<const std::int32_t> gates) const {
    for (std::size_t unit = 0; unit < units_; ++unit) {
      const auto gate = [&](ops::GateIndex index) { return gates[index * units_ + unit]; };
      const std::int16_t before = call.input<std::int16_t>(At::kCellState)[first + unit];
      const std::int16_t added =
          high_product16(logistic_(gate(ops::kInputGate)), tanh_(gate(ops::kCellGate)));
      const std::int16_t kept = high_product16(logistic_(gate(ops::kForgetGate)), before);
      const auto cell = saturate<std::int16_t>(rounding_shift(added, 4) + kept);
      const std::int16_t hidden =
          high_product16(logistic_(gate(ops::kOutputGate)), tanh_(saturate<std::int16_t>(2 * cell)));
      call.output<std::int16_t>(0)[first + unit] = cell;
      call.output<std::uint8_t>(1)[first + unit] =
          saturate<std::uint8_t>(kZeroPoint + rounding_shift(hidden, 8));
    }
  }

  std::size_t width_;
  std::size_t units_;
  std::int32_t weight_zero_point_;
  // It converts a gate's 32-bit sum to 16-bit fixed point with 12 fractional bits, hence the factor of 4096.
  Multiplier multiplier_;
  Rounding rounding_;
  IntegerLoops loops_ = integer_loops();
  const FixedTable& logistic_ = FixedTable::logistic();
  const FixedTable& tanh_ = FixedTable::tanh();
};

}  // namespace

Result<Kernel> make_lstm16(const KernelSpec& spec) { return Lstm16(spec); }

}  // namespace nnemu::cpu::recurrent
