#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu_ref/adapters.h"
#include "cpu_ref/elementwise/binary_loops.h"
#include "cpu_ref/elementwise/map_kernel.h"
#include "cpu_ref/elementwise/unary_loops.h"
#include "cpu_ref/elementwise/with_code.h"
#include "cpu_ref/families.h"
#include "cpu_ref/math/element_type.h"
#include "runtime/operations/elementwise/elementwise.h"

namespace nnemu::cpu {
namespace {

// Divides and rounds towards minus infinity. Returns 0 for a divisor of 0.
std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

BlockLoop integer_loop(OperationCode code) {
  using enum OperationCode;
  return with_code<kAdd, kSub, kMul, kDiv, kMaximum, kMinimum>(code, []<OperationCode Code>() {
    return element_by_element<std::int32_t>([](std::int64_t a, std::int64_t b) {
      if (Code == kAdd) return wrap(a + b);
      if (Code == kSub) return wrap(a - b);
      if (Code == kMul) return wrap(a * b);
      if (Code == kDiv) return wrap(floor_divide(a, b));
      return wrap(Code == kMaximum ? std::max(a, b) : std::min(a, b));
    });
  });
}

double real_of(Multiplier multiplier) { return std::ldexp(multiplier.fraction, multiplier.exponent - 31); }

SumEstimate estimate_of(const QuantizedSum& sum) {
  constexpr int kMaxSteps = 255;
  const double a = sum.a_factor * real_of(sum.a) * real_of(sum.output);
  const double b = sum.b_factor * real_of(sum.b) * real_of(sum.output);
  // Use as many fractional bits as possible without the sum overflowing an int32.
  const int bits =
      30 - std::bit_width(static_cast<std::uint32_t>(kMaxSteps * (std::abs(a) + std::abs(b))) + 8U);
  const auto fixed = [bits](double real) {
    return static_cast<std::int32_t>(std::round(std::ldexp(real, bits)));
  };
  // Bound the estimate's error. Each coefficient is off by up to one half for each quantisation step. The
  // exact method is off by up to one unit of the common scale for each input, and by one more in the first of
  // its two final roundings.
  const std::int32_t margin = kMaxSteps + fixed(3 * real_of(sum.output)) + 2;
  return {fixed(a), fixed(b), margin + (sum.rounding == Rounding::kTruncate ? 0 : fixed(0.5)), 2 * margin,
          bits};
}

QuantizedSum quantized_sum(const KernelSpec& spec, const QuantizedOperands& operands) {
  constexpr std::int32_t kFactor = 1 << ops::SumScales::kExtraBits;
  const auto scales = ops::SumScales::of(spec);
  QuantizedSum sum{operands,
                   kFactor,
                   spec.code == OperationCode::kSub ? -kFactor : kFactor,
                   Multiplier::of(scales.a),
                   Multiplier::of(scales.b),
                   Multiplier::of(scales.output)};
  sum.estimate = estimate_of(sum);
  return sum;
}

BlockLoop quantized_binary_loop(const KernelSpec& spec, ops::Activation activation) {
  const OperandType& a = *spec.inputs[0].type;
  const OperandType& b = *spec.inputs[1].type;
  const OperandType& output = spec.outputs[0];
  const QuantizedOperands operands{a.zero_point, b.zero_point, output.zero_point,
                                   activation_range(activation, output), spec.rounding};
  const QuantizedProduct product{operands, Multiplier::of_product(a.scale, b.scale, output.scale)};
  if (spec.code == OperationCode::kMul) return quantized_loop(a.code, product);
  if (spec.code == OperationCode::kPrelu)
    return quantized_loop(a.code, QuantizedPrelu{product, Multiplier::of(double{a.scale} / output.scale)});

  return quantized_loop(a.code, quantized_sum(spec, operands));
}

Kernel numeric_kernel(const KernelSpec& spec, ops::Activation activation) {
  const OperandCode code = spec.inputs[0].code();
  if (code == OperandCode::kTensorInt32) return broadcast(spec, integer_loop(spec.code));
  if (is_quantized(code)) return broadcast(spec, quantized_binary_loop(spec, activation));
  return broadcast(spec, [loop = float_binary_loop(spec.code),
                          range = activation_range(activation)](const Block& block) { loop(block, range); });
}

Result<Kernel> make_arithmetic(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(arithmetic, ops::Arithmetic::decode(spec));
  return numeric_kernel(spec, arithmetic.activation);
}

Result<Kernel> make_unclamped(const KernelSpec& spec) { return numeric_kernel(spec, ops::Activation::kNone); }

Result<Kernel> make_power(const KernelSpec& spec) {
  const OperandView& power = spec.inputs[1];
  if (const FloatUnaryLoop loop =
          power.constant && power.elements() == 1 ? find_power_loop(power.at<float>(0)) : nullptr)
    return map_kernel<float, float>(spec, [loop](auto... buffers) { loop(buffers..., {}); });
  return broadcast(
      spec, element_by_element<float>([](float base, float exponent) { return std::pow(base, exponent); }));
}

Result<Kernel> make_logical(const KernelSpec& spec) {
  return broadcast(spec,
                   element_by_element<std::uint8_t>([both = spec.code == OperationCode::kLogicalAnd](
                                                        bool a, bool b) { return both ? a && b : a || b; }));
}

KernelMaker comparison(ComparisonResults verdicts) {
  return [verdicts](const KernelSpec& spec) {
    if (spec.inputs[0].code() == OperandCode::kTensorFloat32)
      return broadcast(spec, float_comparison_loop(verdicts));
    return with_element<std::int32_t, std::uint8_t>(spec.inputs[0].code(), [&]<class T>() {
      // The index is 1 if a < b, 2 if a > b and 3 if they are equal. Integers never give 0.
      const std::array answers{verdicts.unordered, verdicts.less, verdicts.greater, verdicts.equal};
      return broadcast(
          spec, element_by_element<T>([answers](T a, T b) { return answers[(a <= b) + 2 * (a >= b)]; }));
    });
  };
}

// The adapter leaves only float32 and int32, so every element is four bytes to copy.
Result<Kernel> make_select(const KernelSpec& spec) {
  return [count = spec.outputs[0].elements()](const KernelCall& call) {
    const auto* condition = call.input<std::uint8_t>(0);
    const std::byte* sources[] = {call.inputs[2].data, call.inputs[1].data};
    std::byte* output = call.outputs[0];
    for (std::size_t i = 0; i < count; ++i)
      std::memcpy(output + i * sizeof(float), sources[condition[i] != 0] + i * sizeof(float), sizeof(float));
    return Status();
  };
}

}  // namespace

void add_binary(KernelMakers& all) {
  using enum OperationCode;
  for (const OperationCode code : {kAdd, kSub, kMul, kDiv}) all[code] = via_float32(make_arithmetic);
  // Quantisation preserves the order of values, so the result can be quantised after the comparison.
  for (const OperationCode code : {kMaximum, kMinimum}) all[code] = via_real_values(make_unclamped);
  all[kPrelu] = via_float32(make_unclamped);
  all[kPow] = via_float32(make_power);
  all[kLogicalAnd] = all[kLogicalOr] = make_logical;
  all[kEqual] = via_real_values(comparison({.equal = true}));
  all[kNotEqual] = via_real_values(comparison({.less = true, .greater = true, .unordered = true}));
  all[kLess] = via_real_values(comparison({.less = true}));
  all[kLessEqual] = via_real_values(comparison({.less = true, .equal = true}));
  all[kGreater] = via_real_values(comparison({.greater = true}));
  all[kGreaterEqual] = via_real_values(comparison({.equal = true, .greater = true}));
  all[kSelect] = via_real_values(make_select);
}

}  // namespace nnemu::cpu
