#include <algorithm>

#include "cpu_ref/recurrent/integer_loops.h"

#define HWY_TARGET_INCLUDE "cpu_ref/recurrent/integer_loops_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/multiplier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Adds the dot products of kRows rows, which share each load of the vector.
template <std::size_t kRows, class Weight>
HWY_INLINE void add_row_products(const Weight* weights, std::span<const std::int16_t> vector,
                                 std::int32_t* sums) {
  const std::size_t depth = vector.size();
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::int16_t> shorts;
  const hn::Rebind<Weight, decltype(shorts)> bytes;
  Ints first[kRows];
  Ints second[kRows];
  for (std::size_t row = 0; row < kRows; ++row) first[row] = second[row] = splat(0);
  for (; done + hn::Lanes(shorts) <= depth; done += hn::Lanes(shorts)) {
    const auto values = hn::LoadU(shorts, &vector[done]);
    HWY_UNROLL(4)
    for (std::size_t row = 0; row < kRows; ++row) {
      const auto widened = hn::PromoteTo(shorts, hn::LoadU(bytes, weights + row * depth + done));
      first[row] =
          hn::ReorderWidenMulAccumulate(Tag<std::int32_t>(), widened, values, first[row], second[row]);
    }
  }
  HWY_UNROLL(4)
  for (std::size_t row = 0; row < kRows; ++row) {
    const Ints total =
        hn::SumOfLanes(Tag<std::int32_t>(), hn::RearrangeToOddPlusEven(first[row], second[row]));
    sums[row] = wrap(std::int64_t{sums[row]} + hn::GetLane(total));
  }
#endif
  for (std::size_t row = 0; row < kRows && done < depth; ++row) {
    std::int64_t sum = sums[row];
    for (std::size_t column = done; column < depth; ++column)
      sum += weights[row * depth + column] * vector[column];
    sums[row] = wrap(sum);
  }
}

template <class Weight>
void add_lstm_products(const Weight* weights, std::span<const std::int16_t> vector,
                       std::span<std::int32_t> sums) {
  std::size_t row = 0;
  for (; row + 4 <= sums.size(); row += 4)
    add_row_products<4>(weights + row * vector.size(), vector, &sums[row]);
  for (; row < sums.size(); ++row) add_row_products<1>(weights + row * vector.size(), vector, &sums[row]);
}

void add_lstm_scaled(const std::int32_t* values, Multiplier multiplier, Rounding rounding,
                     std::span<std::int32_t> totals) {
  const Multipliers multipliers(multiplier, rounding);
  for (std::size_t at = 0; at < totals.size(); at += kLanes) {
    const std::size_t left = totals.size() - at;
    // A value beyond 17 bits saturates the total in any case, so clamp it to keep the sum from overflowing.
    const Ints scaled = hn::Clamp(multipliers.apply(load(values + at, left)), splat(-65536), splat(65536));
    store(hn::Clamp(hn::Add(load(&totals[at], left), scaled), splat(-32768), splat(32767)), &totals[at],
          left);
  }
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

recurrent::IntegerLoops recurrent::integer_loops() {
  return {NNEMU_SIMD_CHOOSE(add_lstm_products<std::int8_t>),
          NNEMU_SIMD_CHOOSE(add_lstm_products<std::uint8_t>), NNEMU_SIMD_CHOOSE(add_lstm_scaled)};
}

}  // namespace nnemu::cpu
#endif
