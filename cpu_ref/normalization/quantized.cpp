#include "cpu_ref/normalization/quantized.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "cpu_ref/math/element_type.h"
#include "cpu_ref/math/fixed_point.h"
#include "cpu_ref/normalization/fibres.h"

namespace nnemu::cpu {
namespace {

// Holds exp(-beta * scale * d) with 31 fractional bits, for each difference d from the largest value.
using Exponentials = std::array<std::uint32_t, 256>;

Exponentials tabulate_exponentials(Multiplier multiplier) {
  // The argument of fixed_exp<5> has 26 fractional bits. Differences that would take it below -31 keep an
  // entry of 0.
  const std::int64_t farthest = (std::int64_t{31} << 26) >> multiplier.exponent;
  Exponentials table{};
  for (std::int32_t distance = 0; distance < 256 && distance <= farthest; ++distance)
    table[distance] = fixed_exp<5>(multiplier.apply(-distance));
  return table;
}

template <class T>
void softmax_fibre(const Exponentials& table, std::span<const T> input, std::span<T> output) {
  constexpr int kSumIntegerBits = 12;
  T largest = input[0];
  for (const T value : input) largest = std::max(largest, value);
  std::uint64_t sum = 0;
  for (const T value : input)
    sum += (table[largest - value] + (1U << (kSumIntegerBits - 1))) >> kSumIntegerBits;

  // Android's 32-bit sum overflows with 4096 or more equal values. This wider sum agrees with it until then.
  const int zeros = std::countl_zero(sum);
  // Write the sum as a power of two times (1 + fraction), by shifting out its leading 1 and keeping the next
  // 31 bits.
  const auto fraction = static_cast<std::int32_t>(sum << zeros << 1 >> 33);
  const std::uint64_t reciprocal = fixed_reciprocal_of_one_plus(fraction);
  // No value is negative here, so both roundings of the product can be done with one addition.
  const int shift = 31 + std::min(35 - (zeros - 32), 32);
  const std::uint64_t halves = (1U << 30) + (std::uint64_t{1} << (shift - 1));
  std::ranges::transform(input, output.begin(), [&](T value) {
    const std::uint64_t share = (reciprocal * table[largest - value] + halves) >> shift;
    return static_cast<T>(std::numeric_limits<T>::min() +
                          static_cast<int>(std::min<std::uint64_t>(share, 255)));
  });
}

// The softmax of two values depends only on their difference, so each of those is computed once.
template <class T>
Kernel softmax_of_pairs(const Exponentials& table, ops::AxisSplit axis) {
  constexpr int kFarthest = 255;
  std::vector<std::array<T, 2>> results(2 * kFarthest + 1);
  for (int difference = -kFarthest; difference <= kFarthest; ++difference) {
    const int second = std::numeric_limits<T>::min() + std::max(-difference, 0);
    const T pair[] = {static_cast<T>(second + difference), static_cast<T>(second)};
    softmax_fibre<T>(table, pair, results[difference + kFarthest]);
  }
  return fibre_kernel<T>(axis, [results](const Fibres<T>& fibres) {
    const std::array<T, 2>* const middle = &results[kFarthest];
    const auto [input, output, count, size] = fibres;
    for (std::size_t at = 0; at < 2 * count; at += 2)
      std::memcpy(output + at, middle + (input[at] - input[at + 1]), sizeof *middle);
  });
}

template <class T>
void l2_normalize_fibre(std::int32_t input_zero, std::int32_t output_zero, std::span<const T> input,
                        std::span<T> output) {
  std::int64_t squares = 0;
  for (const T value : input) squares += (value - input_zero) * (value - input_zero);
  int halvings = 0;  // It stays 0 unless Android's 32-bit sum would overflow.
  for (; squares > std::numeric_limits<std::int32_t>::max(); squares /= 4) ++halvings;
  Multiplier multiplier = inverse_square_root(static_cast<std::int32_t>(squares));
  multiplier.exponent -= halvings;
  std::ranges::transform(input, output.begin(), [&](T value) {
    return saturate<T>(output_zero + multiplier.apply(128 * (value - input_zero)));
  });
}

}  // namespace

Kernel quantized_softmax(const KernelSpec& spec, const ops::SoftmaxParameters& softmax) {
  const OperandType& input = *spec.inputs[0].type;
  const Exponentials table =
      tabulate_exponentials(Multiplier::of(softmax.fixed_point_multiplier(input.scale)));
  return with_quant8(input.code, [&]<class T>() {
    constexpr std::size_t kFewestPairs = 64;
    if (softmax.axis.size == 2 && input.elements() >= 2 * kFewestPairs)
      return softmax_of_pairs<T>(table, softmax.axis);
    return fibre_kernel<T>(softmax.axis, [table](const Fibres<T>& fibres) {
      fibres.for_each([&](std::span<const T> from, std::span<T> to) { softmax_fibre(table, from, to); });
    });
  });
}

Kernel quantized_l2_normalization(const KernelSpec& spec, ops::AxisSplit axis) {
  const std::int32_t input_zero = spec.inputs[0].type->zero_point;
  const std::int32_t output_zero = spec.outputs[0].zero_point;
  return with_quant8(spec.outputs[0].code, [&]<class T>() {
    return fibre_kernel<T>(axis, [=](const Fibres<T>& fibres) {
      fibres.for_each([&](std::span<const T> from, std::span<T> to) {
        l2_normalize_fibre(input_zero, output_zero, from, to);
      });
    });
  });
}

}  // namespace nnemu::cpu
