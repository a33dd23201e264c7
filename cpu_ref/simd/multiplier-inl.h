// A SIMD version of Multiplier::apply(), with identical results. Include it after each_target.h.

#if defined(NNEMU_SIMD_MULTIPLIER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNEMU_SIMD_MULTIPLIER_INL_H
#undef NNEMU_SIMD_MULTIPLIER_INL_H
#else
#define NNEMU_SIMD_MULTIPLIER_INL_H
#endif

#include "cpu_ref/math/multiplier.h"
#include "cpu_ref/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Returns (a * b + nudge) / 2^31, rounded down. b must not be negative, and the result must fit in 32 bits.
HWY_INLINE Ints high_products(Ints a, Ints b, std::int64_t nudge = 1 << 30) {
#if HWY_TARGET == HWY_SCALAR
  return splat(static_cast<std::int32_t>((std::int64_t{a.raw} * b.raw + nudge) >> 31));
#else
  const hn::Repartition<std::int64_t, Tag<std::int32_t>> wide;
  const hn::RebindToUnsigned<decltype(wide)> bits;
  const auto even = hn::Add(hn::MulEven(a, b), hn::Set(wide, nudge));
  const auto odd = hn::Add(hn::MulEven(hn::DupOdd(a), hn::DupOdd(b)), hn::Set(wide, nudge));
  return hn::OddEven(hn::BitCast(Tag<std::int32_t>(), hn::Add(odd, odd)),
                     hn::BitCast(Tag<std::int32_t>(), hn::ShiftRight<31>(hn::BitCast(bits, even))));
#endif
}

// Holds one Multiplier in each lane. Construct it outside the loop that uses it.
class Multipliers {
 public:
  HWY_INLINE Multipliers(Ints fractions, Ints exponents, Rounding rounding)
      : fractions_(fractions),
        left_(hn::Min(hn::Max(exponents, splat(0)), splat(31))),
        right_(hn::Max(hn::Neg(exponents), splat(0))),
        dropped_(hn::Not(hn::Shl(splat(-1), right_))),
        shifts_left_(!hn::AllTrue(Tag<std::int32_t>(), hn::Eq(left_, splat(0)))),
        rounding_(rounding) {}

  HWY_INLINE explicit Multipliers(Multiplier multiplier, Rounding rounding = Rounding::kDouble)
      : Multipliers(splat(multiplier.fraction), splat<std::int32_t>(multiplier.exponent), rounding) {}

  HWY_INLINE Ints apply(Ints values) const {
    if (HWY_UNLIKELY(shifts_left_)) values = shift_left(values);
    if (HWY_UNLIKELY(rounding_ != Rounding::kDouble)) return round_once(values);
    const Ints high = high_products(values, fractions_);
    return shift_right(high, hn::Sub(hn::ShiftRight<1>(dropped_), hn::BroadcastSignBit(high)));
  }

 private:
  static HWY_INLINE Ints minus_one_where(hn::Mask<Tag<std::int32_t>> mask) {
    return hn::VecFromMask(Tag<std::int32_t>(), mask);
  }

  HWY_INLINE Ints shift_left(Ints values) const {
    const Ints shifted = hn::Shl(values, left_);
    const Ints saturated = hn::Xor(hn::BroadcastSignBit(values), splat(hwy::LimitsMax<std::int32_t>()));
    return hn::IfThenElse(hn::Eq(hn::Shr(shifted, left_), values), shifted, saturated);
  }

  // Shifts right, and rounds up where the discarded bits exceed `threshold`.
  HWY_INLINE Ints shift_right(Ints values, Ints threshold) const {
    return hn::Sub(hn::Shr(values, right_), minus_one_where(hn::Gt(hn::And(values, dropped_), threshold)));
  }

  HWY_INLINE Ints round_once(Ints values) const {
    const Ints high = high_products(values, fractions_, 0);
    if (rounding_ == Rounding::kTruncate) return hn::Shr(high, right_);

    // `first` holds the top 31 bits of the fraction that is discarded, and `low` shows whether any more are
    // set.
    const Ints low = hn::And(hn::Mul(values, fractions_), splat(hwy::LimitsMax<std::int32_t>()));
    const Ints first =
        hn::Or(hn::Shl(hn::And(high, dropped_), hn::Sub(splat(31), right_)), hn::Shr(low, right_));
    const Ints whole = hn::Shr(high, right_);
    const Ints half = splat(1 << 30);
    Ints up = minus_one_where(hn::Gt(first, hn::Sub(half, splat(1))));
    if (rounding_ == Rounding::kHalfEven) {
      const Ints odd_or_more = hn::Or(hn::And(whole, splat(1)), hn::And(low, dropped_));
      up = hn::IfThenZeroElse(hn::And(hn::Eq(first, half), hn::Eq(odd_or_more, splat(0))), up);
    }
    return hn::Sub(whole, up);
  }

  Ints fractions_;
  Ints left_;
  Ints right_;
  Ints dropped_;  // It masks the bits that the right shift discards.
  bool shifts_left_;
  Rounding rounding_;
};

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
