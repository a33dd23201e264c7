#pragma once

#include <vector>

// The instruction sets that SIMD loops are compiled for, and the run-time dispatch among them.
namespace nnemu::cpu::simd {

enum class Target {
  kBaseline,  // Runs on any processor of the architecture: one lane on x86, NEON on Arm.
  kAvx2,
  kAvx512,
};

// Returns the targets that this processor supports, narrowest first.
std::vector<Target> supported_targets();

// Returns the widest supported target, unless a ScopedTarget overrides it.
Target current_target();

// Makes this thread use a given supported target until it is destroyed, so that tests can compare all
// targets.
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
