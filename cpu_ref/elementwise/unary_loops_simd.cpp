#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu_ref/elementwise/unary_loops.h"
#include "cpu_ref/elementwise/with_code.h"

#define HWY_TARGET_INCLUDE "cpu_ref/elementwise/unary_loops_simd.cpp"
#include "cpu_ref/simd/each_target.h"
// Highway's own headers must be included after each_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "cpu_ref/simd/exponential-inl.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Returns `result`, except in lanes where x is NaN, which stay NaN.
HWY_INLINE Floats or_nan(Floats x, Floats result) { return hn::IfThenElse(hn::Eq(x, x), result, x); }

// Highway's Exp and Log are accurate to a few ULP, but only within a limited range and not for NaN.
HWY_INLINE Floats exp_of(Floats x) {
  return or_nan(x, hn::Exp(Tag<float>(), hn::Min(hn::Max(x, splat(-105.0F)), splat(104.0F))));
}

HWY_INLINE Floats log_of(Floats x) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto positive = hn::Gt(x, splat(0.0F));
  const auto in_range = hn::And(positive, hn::Lt(x, splat(kInfinity)));
  const Floats at_edge =
      hn::IfThenElse(hn::Eq(x, splat(0.0F)), splat(-kInfinity),
                     hn::IfThenElse(positive, x, splat(std::numeric_limits<float>::quiet_NaN())));
  return hn::IfThenElse(in_range, hn::Log(Tag<float>(), hn::IfThenElse(in_range, x, splat(1.0F))), at_edge);
}

HWY_INLINE Floats logistic_of(Floats x) {
  const Floats exponent = clamp_lanes(hn::Neg(x), {-20.0F, 89.0F});
  return hn::Div(splat(1.0F), hn::Add(splat(1.0F), exponential(exponent).value()));
}

HWY_INLINE Floats tanh_of(Floats x) {
  const Floats growth = exponential(clamp_lanes(hn::Add(x, x), {-20.0F, 20.0F})).minus_one();
  return hn::Div(growth, hn::Add(growth, splat(2.0F)));
}

HWY_INLINE Floats elu_of(Floats x, Floats alpha) {
  const Floats zero = splat(0.0F);
  const Floats growth = exponential(clamp_lanes(x, {-20.0F, 88.0F})).minus_one();
  return or_nan(x, hn::Add(hn::Max(x, zero), hn::Min(hn::Mul(alpha, growth), zero)));
}

template <OperationCode Code>
void float_unary(const float* from, float* to, std::size_t count, UnaryParameters parameters) {
  using enum OperationCode;
  const Floats one = splat(1.0F);
  map_vectors(from, to, count, [=](Floats x) NNEMU_LANES {
    if constexpr (Code == kRelu) return clamp_lanes(x, parameters.range);
    if constexpr (Code == kLogistic) return logistic_of(x);
    if constexpr (Code == kTanh) return tanh_of(x);
    if constexpr (Code == kHardSwish)
      return hn::Mul(x, clamp_lanes(hn::Mul(hn::Add(x, splat(3.0F)), splat(1.0F / 6)), {0, 1}));
    if constexpr (Code == kElu) return elu_of(x, splat(parameters.alpha));
    if constexpr (Code == kFloor) return hn::Floor(x);
    if constexpr (Code == kAbs) return hn::Abs(x);
    if constexpr (Code == kNeg) return hn::Neg(x);
    if constexpr (Code == kExp) return exp_of(x);
    if constexpr (Code == kLog) return log_of(x);
    if constexpr (Code == kSqrt) return hn::Sqrt(x);
    if constexpr (Code == kRsqrt) return hn::Div(one, hn::Sqrt(x));
  });
}

template <int kHalves>
void power_of_halves(const float* from, float* to, std::size_t count, UnaryParameters /*parameters*/) {
  map_vectors(from, to, count, [](Floats x) NNEMU_LANES {
    if constexpr (kHalves == 4) return hn::Mul(x, x);
    if constexpr (kHalves == 6) return hn::Mul(hn::Mul(x, x), x);
    // Unlike a square root, the power is positive for minus zero and minus infinity.
    const Floats infinity = splat(std::numeric_limits<float>::infinity());
    return hn::IfThenElse(hn::Eq(x, hn::Neg(infinity)), infinity, hn::Abs(hn::Sqrt(x)));
  });
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {
namespace {

// This uses std::sin because Highway's sine loses accuracy for large angles.
void sine(const float* from, float* to, std::size_t count, UnaryParameters /*parameters*/) {
  std::transform(from, from + count, to, [](float angle) { return std::sin(angle); });
}

}  // namespace

FloatUnaryLoop find_power_loop(float exponent) {
  if (exponent == 0.5F) return NNEMU_SIMD_CHOOSE(power_of_halves<1>);
  if (exponent == 2) return NNEMU_SIMD_CHOOSE(power_of_halves<4>);
  return exponent == 3 ? NNEMU_SIMD_CHOOSE(power_of_halves<6>) : nullptr;
}

FloatUnaryLoop float_unary_loop(OperationCode code) {
  using enum OperationCode;
  if (code == kSin) return sine;
  return with_code<kRelu, kLogistic, kTanh, kHardSwish, kElu, kFloor, kAbs, kNeg, kExp, kLog, kSqrt, kRsqrt>(
      code == kRelu1 || code == kRelu6 ? kRelu : code,
      []<OperationCode Code>() { return NNEMU_SIMD_CHOOSE(float_unary<Code>); });
}

}  // namespace nnemu::cpu
#endif
