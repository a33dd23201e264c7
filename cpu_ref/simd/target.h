#pragma once

#include <vector>

// The instruction sets that vector loops are compiled for, and the choice among them at run time.
namespace nnemu::cpu::simd {

enum class Target {
  kBaseline,  // Runs on any processor of the architecture: one lane on x86, NEON on Arm.
  kAvx2,
  kAvx512,
};

// Those that this processor runs, narrowest first.
std::vector<Target> supported_targets();

// The widest one, unless a ScopedTarget says otherwise.
Target current_target();

// Makes this thread use a given supported target while it lives, so that tests can compare them all.
class ScopedTarget {
 public:
  explicit ScopedTarget(Target target);
  ScopedTarget(const ScopedTarget&) = delete;
  ScopedTarget& operator=(const ScopedTarget&) = delete;
  ~ScopedTarget();

 private:
  Target previous_;
};

template <class Function>
Function choose(Function baseline, Function avx2, Function avx512) {
  const Target target = current_target();
  if (target == Target::kAvx512) return avx512;
  return target == Target::kAvx2 ? avx2 : baseline;
}

}  // namespace nnemu::cpu::simd
