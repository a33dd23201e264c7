// A fast SIMD exponential. Include it after each_target.h.

#if defined(NNEMU_SIMD_EXPONENTIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNEMU_SIMD_EXPONENTIAL_INL_H
#undef NNEMU_SIMD_EXPONENTIAL_INL_H
#else
#define NNEMU_SIMD_EXPONENTIAL_INL_H
#endif

#include <numbers>

#include "cpu_ref/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Represents e^x as power * (1 + excess), where `power` is a power of two. It takes half the time of
// Highway's Exp because it skips range checks: its callers saturate long before e^x leaves float's range. NaN
// gives NaN.
struct Exponential {
  Floats power;
  Floats excess;

  HWY_INLINE Floats value() const { return hn::Mul(power, hn::Add(excess, splat(1.0F))); }
  HWY_INLINE Floats minus_one() const { return hn::MulAdd(power, excess, hn::Sub(power, splat(1.0F))); }
};

// x must be from -87 to 89. At 89 the power is infinite.
HWY_INLINE Exponential exponential(Floats x) {
  // Adding this constant rounds to an integer, and leaves that integer's biased exponent in the low bits.
  const Floats rounder = splat(0x1.8p23F + 127);
  const Floats biased = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), rounder);
  const Floats twos = hn::Sub(biased, rounder);
  // ln 2 is split in two parts so that the first product is exact (Cody-Waite range reduction).
  constexpr float kLn2High = 0x1.62e4p-1F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  const Floats rest = hn::NegMulAdd(twos, splat(kLn2Low), hn::NegMulAdd(twos, splat(kLn2High), x));

  // The excess is e^rest - 1, by the Taylor series up to the sixth power.
  const Floats square = hn::Mul(rest, rest);
  const Floats low = hn::MulAdd(rest, splat(1.0F / 6), splat(1.0F / 2));
  const Floats high =
      hn::MulAdd(square, splat(1.0F / 720), hn::MulAdd(rest, splat(1.0F / 120), splat(1.0F / 24)));
  return {hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(hn::BitCast(Tag<std::uint32_t>(), biased))),
          hn::MulAdd(square, hn::MulAdd(square, high, low), rest)};
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
