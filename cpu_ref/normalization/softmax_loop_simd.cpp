#include "cpu_ref/normalization/softmax_loop.h"

#include <algorithm>
#include <cmath>
#include <limits>

#define HWY_TARGET_INCLUDE "cpu_ref/normalization/softmax_loop_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/exponential-inl.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {
namespace {

constexpr float kNoLogit = -std::numeric_limits<float>::infinity();

// Returns exp(exponent). A result too small for a normal float becomes 0, so a masked logit gets probability
// 0.
HWY_INLINE Floats weight_of(Floats exponent) {
  const Floats weight = exponential(clamp_lanes(exponent, {-87.0F, 89.0F})).value();
  return hn::IfThenZeroElse(hn::Lt(exponent, splat(-87.0F)), weight);
}

HWY_INLINE Floats logarithms_of(Floats values) {
  float lanes[kLanes];
  store(values, lanes);
  for (float& lane : lanes) lane = std::log(lane);
  return load(lanes);
}

// Computes the softmax of one fibre, vectorised along it.
void long_softmax(const float* input, float* output, std::size_t size, float beta, bool logarithm) {
  const Tag<float> floats;
  const auto only_first = [&](std::size_t lanes, Floats values, float rest) NNEMU_LANES {
    return lanes == kLanes ? values : hn::IfThenElse(hn::FirstN(floats, lanes), values, splat(rest));
  };
  Floats largest = splat(kNoLogit);
  each_vector(size, [&](std::size_t i, std::size_t lanes) NNEMU_LANES {
    largest = larger(largest, only_first(lanes, load(input + i, lanes), kNoLogit));
  });
  largest = hn::MaxOfLanes(floats, largest);
  const auto exponent_of = [&](Floats x) NNEMU_LANES { return hn::Mul(hn::Sub(x, largest), splat(beta)); };

  // The last weights stay in a register, because loading a vector that was just stored in pieces stalls.
  Floats sum = splat(0.0F);
  Floats last = sum;
  each_vector(size, [&](std::size_t i, std::size_t lanes) NNEMU_LANES {
    last = only_first(lanes, weight_of(exponent_of(load(input + i, lanes))), 0);
    if (lanes == kLanes) store(last, output + i);
    sum = hn::Add(sum, last);
  });
  sum = hn::SumOfLanes(floats, sum);

  if (logarithm) {
    const Floats offset = splat(std::log(hn::GetLane(sum)));
    return map_vectors(input, output, size,
                       [&](Floats x) NNEMU_LANES { return hn::Sub(exponent_of(x), offset); });
  }
  const Floats factor = hn::Div(splat(1.0F), sum);
  fill_vectors(output, size, [&](std::size_t i, std::size_t lanes) NNEMU_LANES {
    return hn::Mul(lanes == kLanes ? load(output + i) : last, factor);
  });
}

// Fibres shorter than this are processed side by side, one in each lane, if there are enough to fill a
// vector.
constexpr std::size_t kLongFibre = 12;
constexpr std::size_t kFibresTogether = 8 * kLanes;

// Computes the softmax of one fibre in each lane. columns[i] holds element i of every fibre.
void short_softmax(float (*columns)[kFibresTogether], std::size_t lane, std::size_t size, float beta,
                   bool logarithm) {
  Floats largest = splat(kNoLogit);
  for (std::size_t i = 0; i < size; ++i) largest = larger(largest, load(columns[i] + lane));
  Floats sum = splat(0.0F);
  for (std::size_t i = 0; i < size; ++i) {
    const Floats exponent = hn::Mul(hn::Sub(load(columns[i] + lane), largest), splat(beta));
    const Floats weight = weight_of(exponent);
    store(logarithm ? exponent : weight, columns[i] + lane);
    sum = hn::Add(sum, weight);
  }
  const Floats norm = logarithm ? logarithms_of(sum) : hn::Div(splat(1.0F), sum);
  for (std::size_t i = 0; i < size; ++i) {
    const Floats values = load(columns[i] + lane);
    store(logarithm ? hn::Sub(values, norm) : hn::Mul(values, norm), columns[i] + lane);
  }
}

}  // namespace

void softmax(const Fibres<float>& fibres, float beta, bool logarithm) {
  const auto [input, output, count, size] = fibres;
  if (size >= kLongFibre || count < kLanes) {
    for (std::size_t start = 0; start < count * size; start += size)
      long_softmax(input + start, output + start, size, beta, logarithm);
    return;
  }
  float columns[kLongFibre][kFibresTogether] = {};
  for (std::size_t first = 0; first < count; first += kFibresTogether) {
    const std::size_t together = std::min(kFibresTogether, count - first);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t lane = 0; lane < together; ++lane) columns[i][lane] = input[(first + lane) * size + i];
    }
    for (std::size_t lane = 0; lane < together; lane += kLanes)
      short_softmax(columns, lane, size, beta, logarithm);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t lane = 0; lane < together; ++lane)
        output[(first + lane) * size + i] = columns[i][lane];
    }
  }
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

SoftmaxLoop choose_softmax_loop() { return NNEMU_SIMD_CHOOSE(softmax); }

}  // namespace nnemu::cpu
#endif
