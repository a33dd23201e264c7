// Loops that apply a function to a buffer a vector at a time. Include it after each_target.h.

#if defined(NNEMU_SIMD_MAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNEMU_SIMD_MAP_INL_H
#undef NNEMU_SIMD_MAP_INL_H
#else
#define NNEMU_SIMD_MAP_INL_H
#endif

#include <type_traits>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/simd/lanes-inl.h"

// Put this after the parameter list of any lambda that works on vectors.
#define NNEMU_LANES __attribute__((always_inline)) HWY_ATTR

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Loads floats unchanged, and widens shorter integers to 32 bits.
template <class T>
HWY_INLINE auto load_wide(const T* from, std::size_t count = kLanes) {
  if constexpr (sizeof(T) < sizeof(float)) {
    return load_widened(from, count);
  } else {
    return load(from, count);
  }
}

// Calls body(first element, lanes in use) until `count` elements are covered.
template <class Body>
HWY_INLINE void each_vector(std::size_t count, const Body& body) {
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, kLanes);
  if (kLanes > 1 && i < count) body(i, count % kLanes);
}

// Fills a buffer with produce(first element, lanes in use).
template <class Produce>
HWY_INLINE void fill_vectors(float* to, std::size_t count, const Produce& produce) {
  each_vector(count,
              [&](std::size_t i, std::size_t lanes) NNEMU_LANES { store(produce(i, lanes), to + i, lanes); });
}

// Fills a buffer of 8-bit or 16-bit integers with the 32-bit results of `produce`, clamped to `range`. The
// lane count that `produce` gets may exceed kLanes, which means a full vector.
template <class Stored, class Produce>
HWY_INLINE void fill_vectors(Stored* to, std::size_t count, Range<std::int32_t> range,
                             const Produce& produce) {
  std::size_t i = 0;
#if HWY_TARGET == HWY_AVX2
  // Narrowing four vectors together takes no more instructions than one, but Highway 1.0.3 cannot express it.
  if constexpr (sizeof(Stored) == 1) {
    const hn::Full256<Stored> bytes;
    const auto lowest = hn::Set(bytes, static_cast<Stored>(range.min));
    const auto highest = hn::Set(bytes, static_cast<Stored>(range.max));
    for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
      const __m256i low = _mm256_packs_epi32(produce(i, kLanes).raw, produce(i + kLanes, kLanes).raw);
      const __m256i high =
          _mm256_packs_epi32(produce(i + 2 * kLanes, kLanes).raw, produce(i + 3 * kLanes, kLanes).raw);
      const __m256i mixed =
          std::is_signed_v<Stored> ? _mm256_packs_epi16(low, high) : _mm256_packus_epi16(low, high);
      const hn::Vec256<Stored> ordered{
          _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))};
      hn::StoreU(hn::Min(hn::Max(ordered, lowest), highest), bytes, to + i);
    }
  }
#endif
  for (; i < count; i += kLanes)
    store_narrowed(hn::Min(hn::Max(produce(i, count - i), splat(range.min)), splat(range.max)), to + i,
                   count - i);
}

template <class From, class Function>
HWY_INLINE void map_vectors(const From* from, float* to, std::size_t count, const Function& function) {
  fill_vectors(to, count, [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    return function(load_wide(from + i, lanes));
  });
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
