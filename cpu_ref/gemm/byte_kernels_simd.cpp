// Compiles the 8-bit kernels for each instruction set, and chooses among them.

#include "cpu_ref/gemm/byte_kernels.h"

// The standard headers must come first, or their inline functions would be compiled for one instruction set
// and then shared with the others.
#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu_ref/simd/target.h"
#include "cpu_ref/simd/vector_types.h"

// clang-format off
#define NNEMU_ISA portable
#include "cpu_ref/simd/dot_portable-inl.h"
#include "cpu_ref/gemm/byte_kernels-inl.h"
#undef NNEMU_ISA

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>

HWY_PUSH_ATTRIBUTES("avx2,bmi2")
#define NNEMU_ISA avx2
#define NNEMU_ISA_HAS_VNNI 0
#include "cpu_ref/simd/dot_avx2-inl.h"
#include "cpu_ref/gemm/byte_kernels-inl.h"
#undef NNEMU_ISA_HAS_VNNI
#undef NNEMU_ISA
HWY_POP_ATTRIBUTES

HWY_PUSH_ATTRIBUTES("avx2,bmi2,avxvnni")
#define NNEMU_ISA avx_vnni
#define NNEMU_ISA_HAS_VNNI 1
#include "cpu_ref/simd/dot_avx2-inl.h"
#include "cpu_ref/gemm/byte_kernels-inl.h"
#undef NNEMU_ISA
HWY_POP_ATTRIBUTES

HWY_PUSH_ATTRIBUTES("avx2,bmi2,avx512f,avx512vl,avx512dq,avx512bw,avx512vnni")
#define NNEMU_ISA avx512_vnni
#include "cpu_ref/simd/dot_avx512-inl.h"
#include "cpu_ref/gemm/byte_kernels-inl.h"
#undef NNEMU_ISA
HWY_POP_ATTRIBUTES

#elif defined(__aarch64__)
#include <arm_neon.h>
#include <sys/auxv.h>

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")
#define NNEMU_ISA neon_dot
#include "cpu_ref/simd/dot_neon-inl.h"
#include "cpu_ref/gemm/byte_kernels-inl.h"
#undef NNEMU_ISA
HWY_POP_ATTRIBUTES
#endif
// clang-format on

namespace nnemu::cpu {
namespace {

thread_local const ByteKernels* overriding_kernels = nullptr;

#ifdef __x86_64__
// Not every supported compiler's __builtin_cpu_supports() knows this extension.
bool has_avx_vnni() {
  unsigned eax = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 1, &eax, &unused, &unused, &unused) != 0 && (eax & bit_AVXVNNI) != 0;
}
#endif

}  // namespace

const ByteKernels& byte_kernels() {
  if (overriding_kernels != nullptr) return *overriding_kernels;
#if defined(__x86_64__)
  static const bool kHasAvxVnni = has_avx_vnni();
  const simd::Target target = simd::current_target();
  if (target == simd::Target::kAvx512 && __builtin_cpu_supports("avx512vnni"))
    return avx512_vnni::kByteKernels;
  if (target != simd::Target::kBaseline) return kHasAvxVnni ? avx_vnni::kByteKernels : avx2::kByteKernels;
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) return neon_dot::kByteKernels;
#endif
  return portable::kByteKernels;
}

ScopedByteKernels::ScopedByteKernels(const ByteKernels& kernels)
    : previous_(std::exchange(overriding_kernels, &kernels)) {}

ScopedByteKernels::~ScopedByteKernels() { overriding_kernels = previous_; }

}  // namespace nnemu::cpu
