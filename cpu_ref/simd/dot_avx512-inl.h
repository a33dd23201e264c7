// The operations of vector_types.h for AVX-512 with VNNI. Include <immintrin.h> first.

#include "cpu_ref/simd/vector_types.h"

namespace nnemu::cpu::NNEMU_ISA {

inline constexpr std::size_t kLanes = 16;
inline constexpr std::size_t kRegisters = 32;
using Input = std::uint8_t;
using Words = simd::Vector<std::uint32_t, 64>;
using Longs = simd::Vector<std::uint64_t, 64>;
using Bytes = simd::Vector<std::uint8_t, 64>;
using Values = Bytes;

HWY_INLINE Words dot(Words sums, Words inputs, Words weights) {
  return Words(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
}

HWY_INLINE Words widen_unsigned(Values values) { return Words(values); }
HWY_INLINE Words widen_signed(Values values) { return Words(values); }

// Packing and unpacking work within each quarter of a vector. Transposing its 4 x 4 words makes up for that.
HWY_INLINE __m512i transposed_words(__m512i words) {
  return _mm512_permutexvar_epi32(__m512i(Words{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}),
                                  words);
}

HWY_INLINE void interleave(Values (&lines)[4]) {
  const __m512i a = transposed_words(__m512i(lines[0]));
  const __m512i b = transposed_words(__m512i(lines[1]));
  const __m512i c = transposed_words(__m512i(lines[2]));
  const __m512i d = transposed_words(__m512i(lines[3]));
  lines[0] = Values(_mm512_unpacklo_epi16(_mm512_unpacklo_epi8(a, b), _mm512_unpacklo_epi8(c, d)));
  lines[1] = Values(_mm512_unpackhi_epi16(_mm512_unpacklo_epi8(a, b), _mm512_unpacklo_epi8(c, d)));
  lines[2] = Values(_mm512_unpacklo_epi16(_mm512_unpackhi_epi8(a, b), _mm512_unpackhi_epi8(c, d)));
  lines[3] = Values(_mm512_unpackhi_epi16(_mm512_unpackhi_epi8(a, b), _mm512_unpackhi_epi8(c, d)));
}

HWY_INLINE Longs multiply_even(Longs a, Longs b) { return Longs(_mm512_mul_epi32(__m512i(a), __m512i(b))); }

HWY_INLINE Words high_words(Longs even, Longs odd) {
  return Words(_mm512_mask_shuffle_epi32(__m512i(odd), 0x5555, __m512i(even), _MM_PERM_DDBB));
}

template <bool kAdds>
HWY_INLINE Bytes narrow(const Words (&words)[4], std::int16_t offset) {
  __m512i low = _mm512_packs_epi32(__m512i(words[0]), __m512i(words[1]));
  __m512i high = _mm512_packs_epi32(__m512i(words[2]), __m512i(words[3]));
  if constexpr (kAdds) {
    low = _mm512_adds_epi16(low, _mm512_set1_epi16(offset));
    high = _mm512_adds_epi16(high, _mm512_set1_epi16(offset));
  }
  return Bytes(transposed_words(_mm512_packus_epi16(low, high)));
}

// These two replace the general forms in byte_kernels-inl.h, which go through memory.
HWY_INLINE void load_first(const std::byte* from, std::size_t count, Values& values) {
  values = Values(_mm512_maskz_loadu_epi8((std::uint64_t{1} << count) - 1, from));
}

HWY_INLINE void store_first(simd::Vector<std::uint8_t, kLanes> values, std::size_t count, std::byte* to) {
  _mm_mask_storeu_epi8(to, static_cast<std::uint16_t>((1U << count) - 1), __m128i(values));
}

}  // namespace nnemu::cpu::NNEMU_ISA
