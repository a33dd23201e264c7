// Compiles a *_simd.cpp file once for each simd::Target, with Highway. Such a file looks like this:
//
//   #include "cpu_ref/family/loops.h"  // Ordinary headers come first.
//
//   #define HWY_TARGET_INCLUDE "cpu_ref/family/loops_simd.cpp"
//   #include "cpu_ref/simd/each_target.h"
//
//   HWY_BEFORE_NAMESPACE();
//   namespace nnemu::cpu::HWY_NAMESPACE {
//   void scale(...) { ... }
//   }
//   HWY_AFTER_NAMESPACE();
//
//   #if HWY_ONCE
//   namespace nnemu::cpu {
//   ScaleLoop scale_loop() { return NNEMU_SIMD_CHOOSE(scale); }
//   }
//   #endif
//
// The build may compile all such files as one, so their names must be unique.
//
// A vector may have a single lane, so change lane types with Rebind, not Repartition. The compiler does not
// fuse multiply-adds, so use MulAdd. This header is included once for each target, so it has no guard.

#ifndef NNEMU_SIMD_CHOOSE

#include "cpu_ref/simd/target.h"

// g++ 12.2 miscompiles the EMU128 target. Disabling it everywhere gives every compiler the same baseline.
#define HWY_BROKEN_EMU128 1

// To test four lanes on x86, as Arm has, set CXXFLAGS="-DHWY_COMPILE_ONLY_STATIC -march=x86-64-v2".
#if defined(__x86_64__) && !defined(HWY_COMPILE_ONLY_STATIC)
#define HWY_BASELINE_TARGETS HWY_SCALAR
#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_AVX2 | HWY_AVX3))
#define NNEMU_SIMD_CHOOSE(...) \
  ::nnemu::cpu::simd::choose(&N_SCALAR::__VA_ARGS__, &N_AVX2::__VA_ARGS__, &N_AVX3::__VA_ARGS__)
#else
#define HWY_COMPILE_ONLY_STATIC 1
// The loops store vectors in arrays, which is not possible with scalable vectors.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define NNEMU_SIMD_CHOOSE(...) (&HWY_NAMESPACE::__VA_ARGS__)
#endif

#endif

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu_ref/simd/lanes-inl.h"
