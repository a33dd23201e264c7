// Loops that apply a function to a buffer a vector at a time. Include it after each_target.h.

#if defined(NNEMU_SIMD_MAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNEMU_SIMD_MAP_INL_H
#undef NNEMU_SIMD_MAP_INL_H
#else
#define NNEMU_SIMD_MAP_INL_H
#endif

#include "cpu_ref/simd/lanes-inl.h"

// Follows the parameters of a lambda that works on vectors.
#define NNEMU_LANES __attribute__((always_inline)) HWY_ATTR

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Floats as they are, and integers widened to 32 bits.
template <class T>
HWY_INLINE auto load_wide(const T* from, std::size_t count = kLanes) {
  if constexpr (sizeof(T) == 1) {
    return load_widened(from, count);
  } else {
    return load(from, count);
  }
}

template <class Values, class T>
HWY_INLINE void store_wide(Values values, T* to, std::size_t count = kLanes) {
  if constexpr (sizeof(T) == 1) {
    store_narrowed(values, to, count);
  } else {
    store(values, to, count);
  }
}

// Calls body(first element, lanes in use) until `count` elements are covered.
template <class Body>
HWY_INLINE void each_vector(std::size_t count, const Body& body) {
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, kLanes);
  if (kLanes > 1 && i < count) body(i, count % kLanes);
}

template <class From, class To, class Function>
HWY_INLINE void map_vectors(const From* from, To* to, std::size_t count, const Function& function) {
  each_vector(count, [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    store_wide(function(load_wide(from + i, lanes)), to + i, lanes);
  });
}

// NaN stays NaN.
HWY_INLINE Floats clamp_keeping_nan(Floats values, Floats lowest, Floats highest) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  return hn::Min(highest, hn::Max(lowest, values));  // Here both give their second operand if either is NaN.
#else
  return hn::IfThenElse(hn::Lt(values, lowest), lowest, hn::IfThenElse(hn::Gt(values, highest), highest, values));
#endif
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
