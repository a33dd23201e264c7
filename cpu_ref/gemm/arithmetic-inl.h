// The SIMD multiply-accumulate of each Arithmetic, and the requantisation of integer sums.

#if defined(NNEMU_PRODUCT_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNEMU_PRODUCT_ARITHMETIC_INL_H
#undef NNEMU_PRODUCT_ARITHMETIC_INL_H
#else
#define NNEMU_PRODUCT_ARITHMETIC_INL_H
#endif

#include "cpu_ref/gemm/microkernels.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"
#include "cpu_ref/simd/multiplier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// In these structs, kFillsRegisters selects the larger register tiles and allows the dot-product microkernel.
// An arithmetic without it uses a single tile shape.
struct Float32Math {
  using Word = float;
  static constexpr bool kFillsRegisters = true;
  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return hn::MulAdd(a, b, sum); }
};

struct Float16Math {
  using Word = float;
  static constexpr bool kFillsRegisters = false;
  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
    return round_lanes_to_half(hn::Add(hn::Mul(a, b), sum));
  }
};

struct Int32Math {
  using Word = std::int32_t;
  static constexpr bool kFillsRegisters = false;
  static HWY_INLINE Ints multiply_add(Ints a, Ints b, Ints sum) { return hn::Add(hn::Mul(a, b), sum); }
};

struct Int16PairMath {
  using Word = std::int32_t;
  static constexpr bool kFillsRegisters = true;
  static HWY_INLINE Ints multiply_add(Ints a, Ints b, Ints sum) {
#if HWY_TARGET == HWY_SCALAR
    const auto low = [](Ints pair) { return static_cast<std::int16_t>(pair.raw); };
    return hn::Add(splat(low(a) * low(b) + (a.raw >> 16) * (b.raw >> 16)), sum);
#else
    const Tag<std::int32_t> words;
    const hn::Repartition<std::int16_t, decltype(words)> halves;
    Ints upper = hn::Zero(words);
    const Ints lower = hn::ReorderWidenMulAccumulate(words, hn::BitCast(halves, a), hn::BitCast(halves, b),
                                                     hn::Zero(words), upper);
    return hn::Add(hn::RearrangeToOddPlusEven(lower, upper), sum);
#endif
  }
};

#if HWY_TARGET != HWY_SCALAR
// A fast path for scaling a sum and adding the zero point, which takes half the instructions. Both roundings
// of Rounding::kDouble and the zero point are folded into one constant that is added to the 64-bit product.
class FastRequantizer {
 public:
  // Returns true if the fast path applies: the constant must fit in 64 bits, and the part of it that depends
  // on the exponent must not affect the low word.
  static HWY_INLINE bool covers(Ints exponents, Rounding rounding) {
    const auto fits = hn::And(hn::Gt(exponents, splat(-24)), hn::Lt(exponents, splat(-1)));
    return rounding == Rounding::kDouble && hn::AllTrue(Tag<std::int32_t>(), fits);
  }

  HWY_INLINE FastRequantizer(Ints fractions, Ints exponents, std::int32_t zero_point)
      : fractions_(fractions),
        shifts_(hn::Sub(splat(-1), exponents)),
        high_words_(hn::Shl(splat(2 * zero_point + 1), hn::Sub(splat(-2), exponents))) {}

  // If `kSigned` is false, a result below the zero point may be 1 too high.
  template <bool kSigned>
  HWY_INLINE Ints apply(Ints sums) const {
    const Ints even = scaled_pairs<kSigned>(sums, fractions_, hn::DupEven(high_words_));
    const Ints odd = scaled_pairs<kSigned>(hn::DupOdd(sums), hn::DupOdd(fractions_), high_words_);
    return hn::Shr(hn::OddEven(odd, hn::DupOdd(even)), shifts_);
  }

 private:
  // Multiplies the even lanes, and leaves the high words in the odd ones.
  template <bool kSigned>
  static HWY_INLINE Ints scaled_pairs(Ints sums, Ints fractions, Ints high_words) {
    const hn::Repartition<std::int64_t, Tag<std::int32_t>> wide;
    auto total =
        hn::Add(hn::MulEven(sums, fractions), hn::BitCast(wide, hn::OddEven(high_words, splat(1 << 30))));
    // Subtracting 2^31, the value of the sign bit, from a negative sum makes halves round away from zero.
    if constexpr (kSigned)
      total = hn::Sub(total, hn::And(hn::BitCast(wide, sums), hn::Set(wide, 0x80000000)));
    return hn::BitCast(Tag<std::int32_t>(), total);
  }

  Ints fractions_;
  Ints shifts_;
  Ints high_words_;
};
#endif

// Requantises vectors of sums to 8 bits. Each vector holds `width` columns, starting at `column`.
template <class Byte>
HWY_NOINLINE void requantize(const Requantization& scaling, std::size_t column, std::size_t width,
                             const std::int32_t* sums, std::size_t vectors, Byte* results) {
  const Ints fractions = load(scaling.fractions + column, width);
  // A lane that is unused or always 0 can have any exponent, so give it one that allows the fast path.
  const Ints exponents =
      hn::IfThenElse(hn::Eq(fractions, splat(0)), splat(-2), load(scaling.exponents + column, width));
#if HWY_TARGET != HWY_SCALAR
  if (FastRequantizer::covers(exponents, scaling.rounding)) {
    const auto fill = [&](const auto& scale) NNEMU_LANES {
      fill_vectors(results, vectors * kLanes, scaling.range,
                   [&](std::size_t i, std::size_t /*lanes*/) NNEMU_LANES { return scale(load(sums + i)); });
    };
    const FastRequantizer fast(fractions, exponents, scaling.zero_point);
    if (scaling.range.min >= scaling.zero_point)
      return fill([&](Ints sum) NNEMU_LANES { return fast.apply<false>(sum); });
    return fill([&](Ints sum) NNEMU_LANES { return fast.apply<true>(sum); });
  }
#endif
  const Multipliers multipliers(fractions, exponents, scaling.rounding);
  const Ints lowest = splat(scaling.range.min - scaling.zero_point);
  const Ints highest = splat(scaling.range.max - scaling.zero_point);
  for (std::size_t i = 0; i < vectors * kLanes; i += kLanes) {
    const Ints scaled = hn::Min(hn::Max(multipliers.apply(load(sums + i)), lowest), highest);
    store_narrowed(hn::Add(scaled, splat(scaling.zero_point)), results + i);
  }
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
