// The operations of vector_types.h for 64-bit Arm with the dot-product extension. Include <arm_neon.h> first.

#include "cpu_ref/simd/vector_types.h"

namespace nnemu::cpu::NNEMU_ISA {

inline constexpr std::size_t kLanes = 4;
inline constexpr std::size_t kRegisters = 32;
using Input = std::int8_t;
using Words = simd::Vector<std::uint32_t, 16>;
using Longs = simd::Vector<std::uint64_t, 16>;
using Bytes = simd::Vector<std::uint8_t, 16>;
using Values = Bytes;

HWY_INLINE Words dot(Words sums, Words inputs, Words weights) {
  return Words(vdotq_s32(int32x4_t(sums), int8x16_t(inputs), int8x16_t(weights)));
}

HWY_INLINE Words widen_unsigned(Values values) { return Words(values); }
HWY_INLINE Words widen_signed(Values values) { return Words(values); }

HWY_INLINE void interleave(Values (&lines)[4]) {
  const uint8x16x2_t even = vzipq_u8(uint8x16_t(lines[0]), uint8x16_t(lines[2]));
  const uint8x16x2_t odd = vzipq_u8(uint8x16_t(lines[1]), uint8x16_t(lines[3]));
  lines[0] = Values(vzip1q_u8(even.val[0], odd.val[0]));
  lines[1] = Values(vzip2q_u8(even.val[0], odd.val[0]));
  lines[2] = Values(vzip1q_u8(even.val[1], odd.val[1]));
  lines[3] = Values(vzip2q_u8(even.val[1], odd.val[1]));
}

HWY_INLINE Longs multiply_even(Longs a, Longs b) {
  return Longs(vmull_s32(vmovn_s64(int64x2_t(a)), vmovn_s64(int64x2_t(b))));
}

HWY_INLINE Words high_words(Longs even, Longs odd) {
  return Words(vtrn2q_u32(uint32x4_t(even), uint32x4_t(odd)));
}

template <bool kAdds>
HWY_INLINE Bytes narrow(const Words (&words)[4], std::int16_t offset) {
  int16x8_t low = vcombine_s16(vqmovn_s32(int32x4_t(words[0])), vqmovn_s32(int32x4_t(words[1])));
  int16x8_t high = vcombine_s16(vqmovn_s32(int32x4_t(words[2])), vqmovn_s32(int32x4_t(words[3])));
  if constexpr (kAdds) {
    low = vqaddq_s16(low, vdupq_n_s16(offset));
    high = vqaddq_s16(high, vdupq_n_s16(offset));
  }
  return Bytes(vcombine_u8(vqmovun_s16(low), vqmovun_s16(high)));
}

}  // namespace nnemu::cpu::NNEMU_ISA
