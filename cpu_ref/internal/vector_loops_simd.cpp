#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "cpu_ref/internal/vector_loops.h"

#define HWY_TARGET_INCLUDE "cpu_ref/internal/vector_loops_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/exponential-inl.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

using ops::internal::UnaryFunction;

// The coefficients start with that of the highest power.
template <class... Rest>
HWY_INLINE Floats polynomial(Floats x, float highest, Rest... rest) {
  Floats sum = splat(highest);
  ((sum = hn::MulAdd(sum, x, splat(rest))), ...);
  return sum;
}

// Returns 1 - erf(|x|) to within 1.5e-7, by formula 7.1.26 of Abramowitz and Stegun.
HWY_INLINE Floats erf_complement(Floats x) {
  const Floats t = hn::Div(splat(1.0F), hn::MulAdd(hn::Abs(x), splat(0.3275911F), splat(1.0F)));
  const Floats factor = polynomial(t, 1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F);
  const Floats exponent = hn::Neg(hn::Mul(x, x));
  // Stopping well above the smallest float avoids subnormal products, which are slow.
  const Floats decay = hn::IfThenZeroElse(hn::Lt(exponent, splat(-60.0F)),
                                          exponential(larger(exponent, splat(-60.0F))).value());
  return hn::Mul(hn::Mul(factor, t), decay);
}

// The coefficients are a minimax fit of erf(x) / x up to 3.92, where erf(x) rounds to 1. The relative error,
// with that of the float arithmetic, is below 4e-7.
HWY_INLINE Floats erf_of(Floats x) {
  x = clamp_lanes(x, {-3.92F, 3.92F});
  const Floats square = hn::Mul(x, x);
  const Floats above = polynomial(square, 2.05008701e-6F, 2.84883194e-4F, 3.76563123e-3F, 5.27487695e-2F,
                                  0.19040677F, 1.12837911F);
  const Floats below =
      polynomial(square, 3.80917372e-5F, 1.16253924e-3F, 1.49692446e-2F, 0.11410924F, 0.502076328F, 1.0F);
  return clamp_lanes(hn::Div(hn::Mul(x, above), below), {-1, 1});
}

HWY_INLINE Floats gelu_of(Floats x) {
  const Floats tail =
      hn::Mul(erf_complement(hn::Mul(x, splat(std::numbers::sqrt2_v<float> / 2))), splat(0.5F));
  return hn::Mul(x, hn::IfThenElse(hn::Lt(x, splat(0.0F)), tail, hn::Sub(splat(1.0F), tail)));
}

// Returns x * logistic(gate).
HWY_INLINE Floats times_logistic(Floats x, Floats gate) {
  return hn::Div(x, hn::Add(splat(1.0F), exponential(clamp_lanes(hn::Neg(gate), {-20.0F, 89.0F})).value()));
}

// (1 + tanh(u)) / 2 equals logistic(2 * u).
HWY_INLINE Floats gelu_tanh_of(Floats x) {
  constexpr float kFactor = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return times_logistic(x, hn::Mul(x, polynomial(hn::Mul(x, x), 0.044715F * kFactor, kFactor)));
}

// With n = e^x * (e^x + 2), tanh(softplus(x)) equals n / (n + 2).
HWY_INLINE Floats mish_of(Floats x) {
  const Floats power = exponential(clamp_lanes(x, {-80.0F, 20.0F})).value();
  const Floats n = hn::Mul(power, hn::Add(power, splat(2.0F)));
  return hn::Mul(x, hn::Div(n, hn::Add(n, splat(2.0F))));
}

template <UnaryFunction kFunction>
void activation_loop(const float* from, float* to, std::size_t count, float alpha, float beta) {
  using enum UnaryFunction;
  map_vectors(from, to, count, [=](Floats x) NNEMU_LANES {
    if constexpr (kFunction == kErf) return erf_of(x);
    if constexpr (kFunction == kGelu) return gelu_of(x);
    if constexpr (kFunction == kGeluTanh) return gelu_tanh_of(x);
    if constexpr (kFunction == kMish) return mish_of(x);
    if constexpr (kFunction == kSwish) return times_logistic(x, hn::Mul(x, splat(alpha)));
    if constexpr (kFunction == kSquare) return hn::Mul(x, x);
    if constexpr (kFunction == kReciprocal) return hn::Div(splat(1.0F), x);
    if constexpr (kFunction == kAffine) return polynomial(x, alpha, beta);
    if constexpr (kFunction == kHardSigmoid) return clamp_lanes(polynomial(x, alpha, beta), {0, 1});
    if constexpr (kFunction == kLeakyRelu)
      return hn::IfThenElse(hn::Lt(x, splat(0.0F)), hn::Mul(x, splat(alpha)), x);
  });
}

template <UnaryFunction... kFunctions>
ActivationLoop activation_loop_among(UnaryFunction function) {
  ActivationLoop loop = nullptr;
  ((loop = function == kFunctions ? activation_loop<kFunctions> : loop), ...);
  return loop;
}

ActivationLoop activation_loop_for(UnaryFunction function) {
  using enum UnaryFunction;
  return activation_loop_among<kErf, kGelu, kGeluTanh, kMish, kSwish, kSquare, kReciprocal, kAffine,
                               kHardSigmoid, kLeakyRelu>(function);
}

RowStatistics standardize(const float* from, float* to, std::size_t count, float epsilon,
                          bool subtract_mean) {
  const auto mean_of = [&](const auto& term) NNEMU_LANES {
    Floats sum = splat(0.0F);
    each_vector(count, [&](std::size_t i, std::size_t lanes) NNEMU_LANES {
      const Floats terms = term(load(from + i, lanes));
      sum =
          hn::Add(sum, lanes == kLanes ? terms : hn::IfThenElseZero(hn::FirstN(Tag<float>(), lanes), terms));
    });
    return hn::GetLane(hn::SumOfLanes(Tag<float>(), sum)) / static_cast<float>(count);
  };
  const float mean = subtract_mean ? mean_of([](Floats x) NNEMU_LANES { return x; }) : 0;
  const auto centered = [=](Floats x) NNEMU_LANES { return hn::Sub(x, splat(mean)); };
  const float variance = mean_of([&](Floats x) NNEMU_LANES { return hn::Mul(centered(x), centered(x)); });
  const float factor = 1 / std::sqrt(variance + epsilon);
  map_vectors(from, to, count, [&](Floats x) NNEMU_LANES { return hn::Mul(centered(x), splat(factor)); });
  return {mean, factor};
}

template <class Byte>
void quantize_to_even(Quantization quantization, const float* from, Byte* to, std::size_t count) {
  constexpr float kBeyondAnyByte = 1024;
  constexpr float kRounder = 0x1.8p23F;  // Adding this leaves no bits for a fraction, so the addition rounds.
  fill_vectors(to, count, {std::numeric_limits<Byte>::min(), std::numeric_limits<Byte>::max()},
               [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
                 const Floats steps = clamp_lanes(hn::Div(load(from + i, lanes), splat(quantization.scale)),
                                                  {-kBeyondAnyByte, kBeyondAnyByte});
                 const Floats rounded = hn::Sub(hn::Add(steps, splat(kRounder)), splat(kRounder));
                 return hn::Add(
                     hn::ConvertTo(Tag<std::int32_t>(), hn::IfThenElseZero(hn::Eq(steps, steps), rounded)),
                     splat(quantization.zero_point));
               });
}

void weighted_sum(const float* base, float weight, const float* from, float* to, std::size_t count) {
  fill_vectors(to, count, [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    return hn::MulAdd(splat(weight), load(from + i, lanes), base ? load(base + i, lanes) : splat(0.0F));
  });
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

ActivationLoop find_activation_loop(ops::internal::UnaryFunction function) {
  return NNEMU_SIMD_CHOOSE(activation_loop_for)(function);
}

StandardizeLoop choose_standardize_loop() { return NNEMU_SIMD_CHOOSE(standardize); }

template <class Byte>
void quantize_half_even(Quantization quantization, const float* from, Byte* to, std::size_t count) {
  NNEMU_SIMD_CHOOSE(quantize_to_even<Byte>)(quantization, from, to, count);
}

template void quantize_half_even(Quantization, const float*, std::uint8_t*, std::size_t);
template void quantize_half_even(Quantization, const float*, std::int8_t*, std::size_t);

WeightedSumLoop choose_weighted_sum_loop() { return NNEMU_SIMD_CHOOSE(weighted_sum); }

}  // namespace nnemu::cpu
#endif
