// round_to_half for a vector of values. Include it after each_target.h.

#if defined(NNEMU_SIMD_HALF_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNEMU_SIMD_HALF_INL_H
#undef NNEMU_SIMD_HALF_INL_H
#else
#define NNEMU_SIMD_HALF_INL_H
#endif

#include "cpu_ref/simd/lanes-inl.h"
#include "runtime/core/half.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

HWY_INLINE Floats round_lanes_to_half(Floats values) {
#if HWY_TARGET == HWY_SCALAR
  return splat(nnemu::round_to_half(values.raw));  // Highway's own truncates here.
#else
  return hn::PromoteTo(Tag<float>(), hn::DemoteTo(Tag<hwy::float16_t>(), values));
#endif
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
