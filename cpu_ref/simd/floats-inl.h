// Float operations with defined edge cases, where Highway's vary by processor. Include it after
// each_target.h.

#if defined(NNEMU_SIMD_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNEMU_SIMD_FLOATS_INL_H
#undef NNEMU_SIMD_FLOATS_INL_H
#else
#define NNEMU_SIMD_FLOATS_INL_H
#endif

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/simd/lanes-inl.h"
#include "runtime/core/half.h"

// On processors without a float16 conversion instruction, Highway's fallback truncates and mishandles
// infinities.
#define NNEMU_SIMD_CONVERTS_FLOAT16 \
  (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || (HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR))

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Like std::max and std::min, these return the first argument if either is NaN. The x86 instructions return
// their second operand in that case, so the arguments are swapped.
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
HWY_INLINE Floats larger(Floats a, Floats b) { return hn::Max(b, a); }
HWY_INLINE Floats smaller(Floats a, Floats b) { return hn::Min(b, a); }
#else
HWY_INLINE Floats larger(Floats a, Floats b) { return hn::IfThenElse(hn::Lt(a, b), b, a); }
HWY_INLINE Floats smaller(Floats a, Floats b) { return hn::IfThenElse(hn::Lt(b, a), b, a); }
#endif

// Returns NaN unchanged.
HWY_INLINE Floats clamp_lanes(Floats values, Range<float> range) {
  return smaller(larger(values, splat(range.min)), splat(range.max));
}

HWY_INLINE Floats round_lanes_to_half(Floats values) {
#if NNEMU_SIMD_CONVERTS_FLOAT16
  return hn::PromoteTo(Tag<float>(), hn::DemoteTo(Tag<hwy::float16_t>(), values));
#else
  float lanes[kLanes];
  store(values, lanes);
  for (float& lane : lanes) lane = nnemu::round_to_half(lane);
  return load(lanes);
#endif
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
