// The operations of vector_types.h for any little-endian processor.

#include "cpu_ref/simd/vector_types.h"

namespace nnemu::cpu::NNEMU_ISA {

inline constexpr std::size_t kLanes = 4;
inline constexpr std::size_t kRegisters = 0;  // This selects a single shape of tile, to keep the code small.
using Input = std::int16_t;
using Words = simd::Vector<std::uint32_t, 16>;
using Longs = simd::Vector<std::uint64_t, 16>;
using Bytes = simd::Vector<std::uint8_t, 16>;
using Values = simd::Vector<std::uint8_t, 8>;

HWY_INLINE Words dot(Words sums, Words inputs, Words weights) {
  using Signed = simd::Vector<std::int32_t, 16>;
  const Signed low = (Signed(inputs << 16) >> 16) * (Signed(weights << 16) >> 16);
  return sums + Words(low + (Signed(inputs) >> 16) * (Signed(weights) >> 16));
}

HWY_INLINE Words widen_unsigned(Values values) {
  return Words(__builtin_convertvector(values, simd::Vector<std::int16_t, 16>));
}

HWY_INLINE Words widen_signed(Values values) {
  return Words(__builtin_convertvector(simd::Vector<std::int8_t, 8>(values), simd::Vector<std::int16_t, 16>));
}

HWY_INLINE void interleave(Values (&lines)[2]) {
  const Values low = __builtin_shufflevector(lines[0], lines[1], 0, 8, 1, 9, 2, 10, 3, 11);
  lines[1] = __builtin_shufflevector(lines[0], lines[1], 4, 12, 5, 13, 6, 14, 7, 15);
  lines[0] = low;
}

HWY_INLINE Longs multiply_even(Longs a, Longs b) {
  using Signed = simd::Vector<std::int64_t, 16>;
  return Longs((Signed(a << 32) >> 32) * (Signed(b << 32) >> 32));
}

HWY_INLINE Words high_words(Longs even, Longs odd) {
  return __builtin_shufflevector(Words(even), Words(odd), 1, 5, 3, 7);
}

template <bool kAdds>
HWY_INLINE Bytes narrow(const Words (&words)[4], std::int16_t offset) {
  Bytes bytes = {};
  for (std::size_t i = 0; i < sizeof bytes; ++i) {
    const std::int64_t value =
        std::int64_t{static_cast<std::int32_t>(words[i / 4][i % 4])} + (kAdds ? offset : 0);
    bytes[i] = static_cast<std::uint8_t>(value < 0 ? 0 : value > 255 ? 255 : value);
  }
  return bytes;
}

}  // namespace nnemu::cpu::NNEMU_ISA
