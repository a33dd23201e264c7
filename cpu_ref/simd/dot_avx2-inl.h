// The operations of vector_types.h for AVX2, with AVX-VNNI if NNEMU_ISA_HAS_VNNI is 1. Include <immintrin.h>
// first.

#include "cpu_ref/simd/vector_types.h"

namespace nnemu::cpu::NNEMU_ISA {

inline constexpr std::size_t kLanes = 8;
inline constexpr std::size_t kRegisters = 16;
using Words = simd::Vector<std::uint32_t, 32>;
using Longs = simd::Vector<std::uint64_t, 32>;
using Bytes = simd::Vector<std::uint8_t, 32>;

#if NNEMU_ISA_HAS_VNNI

using Input = std::uint8_t;
using Values = Bytes;

HWY_INLINE Words dot(Words sums, Words inputs, Words weights) {
  return Words(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(inputs), __m256i(weights)));
}

HWY_INLINE Words widen_unsigned(Values values) { return Words(values); }
HWY_INLINE Words widen_signed(Values values) { return Words(values); }

// Unpacking works within each half of a vector, so the words are first dealt out to the halves in turn.
HWY_INLINE void interleave(Values (&lines)[4]) {
  const auto order = __m256i(Words{0, 2, 4, 6, 1, 3, 5, 7});
  const __m256i a = _mm256_permutevar8x32_epi32(__m256i(lines[0]), order);
  const __m256i b = _mm256_permutevar8x32_epi32(__m256i(lines[1]), order);
  const __m256i c = _mm256_permutevar8x32_epi32(__m256i(lines[2]), order);
  const __m256i d = _mm256_permutevar8x32_epi32(__m256i(lines[3]), order);
  lines[0] = Values(_mm256_unpacklo_epi16(_mm256_unpacklo_epi8(a, b), _mm256_unpacklo_epi8(c, d)));
  lines[1] = Values(_mm256_unpackhi_epi16(_mm256_unpacklo_epi8(a, b), _mm256_unpacklo_epi8(c, d)));
  lines[2] = Values(_mm256_unpacklo_epi16(_mm256_unpackhi_epi8(a, b), _mm256_unpackhi_epi8(c, d)));
  lines[3] = Values(_mm256_unpackhi_epi16(_mm256_unpackhi_epi8(a, b), _mm256_unpackhi_epi8(c, d)));
}

#else

// AVX2's own product of bytes saturates, so the values are widened and multiplied in pairs.
using Input = std::int16_t;
using Values = simd::Vector<std::uint8_t, 16>;

HWY_INLINE Words dot(Words sums, Words inputs, Words weights) {
  return sums + Words(_mm256_madd_epi16(__m256i(inputs), __m256i(weights)));
}

HWY_INLINE Words widen_unsigned(Values values) { return Words(_mm256_cvtepu8_epi16(__m128i(values))); }
HWY_INLINE Words widen_signed(Values values) { return Words(_mm256_cvtepi8_epi16(__m128i(values))); }

HWY_INLINE void interleave(Values (&lines)[2]) {
  const auto a = __m128i(lines[0]);
  const auto b = __m128i(lines[1]);
  lines[0] = Values(_mm_unpacklo_epi8(a, b));
  lines[1] = Values(_mm_unpackhi_epi8(a, b));
}

#endif

HWY_INLINE Longs multiply_even(Longs a, Longs b) { return Longs(_mm256_mul_epi32(__m256i(a), __m256i(b))); }

HWY_INLINE Words high_words(Longs even, Longs odd) {
  return Words(_mm256_blend_epi32(__m256i(even >> 32), __m256i(odd), 0xAA));
}

template <bool kAdds>
HWY_INLINE Bytes narrow(const Words (&words)[4], std::int16_t offset) {
  __m256i low = _mm256_packs_epi32(__m256i(words[0]), __m256i(words[1]));
  __m256i high = _mm256_packs_epi32(__m256i(words[2]), __m256i(words[3]));
  if constexpr (kAdds) {
    low = _mm256_adds_epi16(low, _mm256_set1_epi16(offset));
    high = _mm256_adds_epi16(high, _mm256_set1_epi16(offset));
  }
  return Bytes(
      _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), __m256i(Words{0, 4, 1, 5, 2, 6, 3, 7})));
}

}  // namespace nnemu::cpu::NNEMU_ISA
