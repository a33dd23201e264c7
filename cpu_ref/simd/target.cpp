#include "cpu_ref/simd/target.h"

#include <utility>

namespace nnemu::cpu::simd {
namespace {

// Highway can detect this too, but loading its shared library would add 4 ms to every start.
Target widest_target() {
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
  if (avx2) return avx512 ? Target::kAvx512 : Target::kAvx2;
#endif
  return Target::kBaseline;
}

Target& target_of_this_thread() {
  thread_local Target target = widest_target();
  return target;
}

}  // namespace

std::vector<Target> supported_targets() {
  std::vector<Target> targets;
  for (const Target target : {Target::kBaseline, Target::kAvx2, Target::kAvx512})
    if (target <= widest_target()) targets.push_back(target);
  return targets;
}

Target current_target() { return target_of_this_thread(); }

ScopedTarget::ScopedTarget(Target target) : previous_(std::exchange(target_of_this_thread(), target)) {}

ScopedTarget::~ScopedTarget() { target_of_this_thread() = previous_; }

}  // namespace nnemu::cpu::simd
