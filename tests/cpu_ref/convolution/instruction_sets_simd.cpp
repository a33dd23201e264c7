// Compiles the source of the 8-bit kernels against SIMDe, so that every form of them runs on any processor.

#include "tests/cpu_ref/convolution/instruction_sets.h"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu_ref/gemm/byte_kernels.h"
#include "cpu_ref/simd/target.h"
#include "cpu_ref/simd/vector_types.h"

// No wide vector leaves this file, so it does not matter how they are passed.
#pragma GCC diagnostic ignored "-Wpsabi"

#define SIMDE_NO_NATIVE
#include <simde/arm/neon.h>
#include <simde/x86/avx512.h>

// Tests are not optimised, and forced inlining would then give each tile an enormous stack frame.
#undef HWY_INLINE
#define HWY_INLINE inline

// The compiler's own intrinsics may have been declared already, so SIMDe's get their names in this namespace.
namespace nnemu::cpu::emulated {

using __m128i = simde__m128i;
using __m256i = simde__m256i;
using __m512i = simde__m512i;
using int8x16_t = simde_int8x16_t;
using int16x8_t = simde_int16x8_t;
using int32x4_t = simde_int32x4_t;
using int64x2_t = simde_int64x2_t;
using uint8x16_t = simde_uint8x16_t;
using uint8x16x2_t = simde_uint8x16x2_t;
using uint32x4_t = simde_uint32x4_t;

// clang-format off
#define NNEMU_EMULATE(name, emulation) inline constexpr auto name = [](auto... values) { return emulation(values...); };
#define NNEMU_X86(name) NNEMU_EMULATE(name, simde##name)
#define NNEMU_ARM(name) NNEMU_EMULATE(name, simde_##name)
NNEMU_X86(_mm512_dpbusd_epi32) NNEMU_X86(_mm512_mul_epi32) NNEMU_X86(_mm512_permutexvar_epi32)
NNEMU_X86(_mm512_unpacklo_epi8) NNEMU_X86(_mm512_unpackhi_epi8) NNEMU_X86(_mm512_unpacklo_epi16)
NNEMU_X86(_mm512_unpackhi_epi16) NNEMU_X86(_mm512_packs_epi32) NNEMU_X86(_mm512_packus_epi16)
NNEMU_X86(_mm512_adds_epi16) NNEMU_X86(_mm512_set1_epi16)
NNEMU_EMULATE(_mm256_dpbusd_avx_epi32, simde_mm256_dpbusd_epi32)
NNEMU_X86(_mm256_mul_epi32) NNEMU_X86(_mm256_permutevar8x32_epi32) NNEMU_X86(_mm256_unpacklo_epi8)
NNEMU_X86(_mm256_unpackhi_epi8) NNEMU_X86(_mm256_unpacklo_epi16) NNEMU_X86(_mm256_unpackhi_epi16)
NNEMU_X86(_mm256_packs_epi32) NNEMU_X86(_mm256_packus_epi16) NNEMU_X86(_mm256_adds_epi16)
NNEMU_X86(_mm256_set1_epi16)
NNEMU_ARM(vdotq_s32) NNEMU_ARM(vzipq_u8) NNEMU_ARM(vzip1q_u8) NNEMU_ARM(vzip2q_u8) NNEMU_ARM(vmull_s32)
NNEMU_ARM(vmovn_s64) NNEMU_ARM(vtrn2q_u32) NNEMU_ARM(vcombine_s16) NNEMU_ARM(vcombine_u8) NNEMU_ARM(vqmovn_s32)
NNEMU_ARM(vqmovun_s16) NNEMU_ARM(vqaddq_s16) NNEMU_ARM(vdupq_n_s16)
// clang-format on

#undef _mm256_blend_epi32
#define _mm256_blend_epi32 simde_mm256_blend_epi32

// SIMDe 0.7 lacks these three, so they follow the descriptions in Intel's manual.
#undef _mm512_mask_shuffle_epi32
                                                        constexpr int _MM_PERM_DDBB = 0xF5;
inline constexpr auto _mm512_mask_shuffle_epi32 = [](__m512i kept, unsigned mask, __m512i source, int order) {
  using Words = simd::Vector<std::uint32_t, 64>;
  auto words = Words(kept);
  for (int i = 0; i < 16; ++i) {
    if ((mask >> i & 1) != 0) words[i] = Words(source)[i / 4 * 4 + (order >> (i % 4 * 2) & 3)];
  }
  return __m512i(words);
};

inline constexpr auto _mm512_maskz_loadu_epi8 = [](std::uint64_t mask, const std::byte* from) {
  simd::Vector<std::uint8_t, 64> bytes = {};
  for (int i = 0; i < 64; ++i) {
    if ((mask >> i & 1) != 0) bytes[i] = static_cast<std::uint8_t>(from[i]);
  }
  return __m512i(bytes);
};

inline constexpr auto _mm_mask_storeu_epi8 = [](std::byte* to, unsigned mask, __m128i values) {
  for (int i = 0; i < 16; ++i) {
    if ((mask >> i & 1) != 0) to[i] = static_cast<std::byte>(simd::Vector<std::uint8_t, 16>(values)[i]);
  }
};

}  // namespace nnemu::cpu::emulated

// clang-format off
#define NNEMU_ISA emulated::avx512_vnni
#include "cpu_ref/simd/dot_avx512-inl.h"
#include "cpu_ref/gemm/byte_kernels-inl.h"
#undef NNEMU_ISA

#define NNEMU_ISA emulated::avx_vnni
#define NNEMU_ISA_HAS_VNNI 1
#include "cpu_ref/simd/dot_avx2-inl.h"
#include "cpu_ref/gemm/byte_kernels-inl.h"
#undef NNEMU_ISA

#define NNEMU_ISA emulated::neon_dot
#include "cpu_ref/simd/dot_neon-inl.h"
#include "cpu_ref/gemm/byte_kernels-inl.h"
// clang-format on

namespace nnemu::test {

::testing::AssertionResult on_every_instruction_set(
    bool is_8_bit, const std::function<::testing::AssertionResult()>& check) {
  for (const cpu::simd::Target target : cpu::simd::supported_targets()) {
    const cpu::simd::ScopedTarget use(target);
    if (auto result = check(); !result) return result << ", on target " << static_cast<int>(target);
  }
  if (!is_8_bit) return ::testing::AssertionSuccess();
  const std::pair<const char*, const cpu::ByteKernels*> emulated[] = {
      {"AVX-512 VNNI", &cpu::emulated::avx512_vnni::kByteKernels},
      {"AVX-VNNI", &cpu::emulated::avx_vnni::kByteKernels},
      {"Arm dot products", &cpu::emulated::neon_dot::kByteKernels}};
  for (const auto& [name, kernels] : emulated) {
    const cpu::ScopedByteKernels use(*kernels);
    if (auto result = check(); !result) return result << ", on emulated " << name;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace nnemu::test
