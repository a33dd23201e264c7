// Vector types, and loads and stores that stop at the end of a buffer. each_target.h includes this.

#if defined(NNEMU_SIMD_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNEMU_SIMD_LANES_INL_H
#undef NNEMU_SIMD_LANES_INL_H
#else
#define NNEMU_SIMD_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The number of 32-bit lanes in a vector.
inline constexpr std::size_t kLanes = hn::MaxLanes(hn::ScalableTag<float>());

// The Highway tag for kLanes lanes of T.
template <class T>
using Tag = hn::Rebind<T, hn::ScalableTag<float>>;
template <class T>
using Vector = hn::Vec<Tag<T>>;

using Floats = Vector<float>;
using Ints = Vector<std::int32_t>;

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vector<T> values, T* to) {
  hn::StoreU(values, Tag<T>(), to);
}

// Copies fewer than 2 * kPiece elements in fixed-size pieces, because a call to memcpy would spill registers.
template <std::size_t kPiece = kLanes / 2, class T>
HWY_INLINE void copy_few(const T* from, std::size_t count, T* to) {
  if constexpr (kPiece > 0) {
    const std::size_t taken = count & kPiece;
    if (taken != 0) std::memcpy(to, from, kPiece * sizeof(T));
    copy_few<kPiece / 2>(from + taken, count, to + taken);
  }
}

// Reads at most `count` elements. Any other lanes are 0.
template <class T>
HWY_INLINE Vector<T> load(const T* from, std::size_t count) {
  if (HWY_LIKELY(count >= kLanes)) return load(from);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  // Use a masked load, because loading a vector that was just stored in pieces stalls.
  if constexpr (sizeof(T) == 4 || (sizeof(T) == 1 && HWY_TARGET == HWY_AVX3))
    return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), from);
#endif
  T lanes[kLanes] = {};
  copy_few(from, count, lanes);
  return load(lanes);
}

// Writes at most `count` elements.
template <class T>
HWY_INLINE void store(Vector<T> values, T* to, std::size_t count) {
  if (HWY_LIKELY(count >= kLanes)) return store(values, to);
#if HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(T) != 2) return hn::BlendedStore(values, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#endif
  T lanes[kLanes];
  store(values, lanes);
  copy_few(lanes, count, to);
}

// Reads at most `count` 8-bit or 16-bit values and widens them to 32 bits.
template <class Stored>
HWY_INLINE Ints load_widened(const Stored* from, std::size_t count = kLanes) {
  return hn::PromoteTo(Tag<std::int32_t>(), load(from, count));
}

// Stores at most `count` values as 8 bits or int16, with saturation. It narrows to 8 bits in two steps
// because Highway 1.0.3 gets large values wrong in one.
template <class Stored>
HWY_INLINE void store_narrowed(Ints values, Stored* to, std::size_t count = kLanes) {
  const Vector<std::int16_t> halves = hn::DemoteTo(Tag<std::int16_t>(), values);
  if constexpr (sizeof(Stored) == 1) {
    store(hn::DemoteTo(Tag<Stored>(), halves), to, count);
  } else {
    store(halves, to, count);
  }
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
