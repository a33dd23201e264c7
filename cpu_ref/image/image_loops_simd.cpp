#include "cpu_ref/image/image_loops.h"

#include <algorithm>

#include "cpu_ref/math/element_type.h"

#define HWY_TARGET_INCLUDE "cpu_ref/image/image_loops_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE Floats load_as_floats(const T* from, std::size_t count) {
  if constexpr (std::is_same_v<T, float>) {
    return load(from, count);
  } else {
    return hn::ConvertTo(Tag<float>(), load_widened(from, count));
  }
}

// 8-bit results are truncated.
template <class T>
HWY_INLINE void store_floats(Floats values, T* to, std::size_t count) {
  if constexpr (std::is_same_v<T, float>) {
    store(values, to, count);
  } else {
    store_narrowed(hn::ConvertTo(Tag<std::int32_t>(), values), to, count);
  }
}

// Calls visit(first, count) for vectors that cover `size` values. The last may overlap its neighbour.
template <class Visit>
HWY_INLINE void for_each_vector(std::size_t size, Visit visit) {
  if (size < kLanes) return visit(0, size);
  for (std::size_t first = 0; first < size; first += kLanes) visit(std::min(first, size - kLanes), kLanes);
}

// Each kind of pool folds the values in a window into a total, and makes its result from that.
struct MaxPool {
  static HWY_INLINE Floats start() { return splat(hwy::LowestValue<float>()); }
  template <class T>
  static HWY_INLINE Floats fold(Floats total, const T* from, std::size_t count) {
    return hn::Max(load_as_floats(from, count), total);  // In this order, every target skips NaN.
  }
  static HWY_INLINE Floats result(Floats total, std::size_t /*cells*/) { return total; }
};

template <bool kSquares, Precision kPrecision>
struct MeanPool {
  static HWY_INLINE Floats start() { return splat(0.0F); }
  static HWY_INLINE Floats fold(Floats total, const float* from, std::size_t count) {
    const Floats values = load(from, count);
    total = hn::Add(total, kSquares ? hn::Mul(values, values) : values);
    return kPrecision == Precision::kFloat16 ? round_lanes_to_half(total) : total;
  }
  static HWY_INLINE Floats result(Floats total, std::size_t cells) {
    const Floats mean = hn::Div(total, splat(static_cast<float>(cells)));
    return kSquares ? hn::Sqrt(mean) : mean;
  }
};

struct QuantizedMeanPool {
  static HWY_INLINE Ints start() { return splat(0); }
  template <class Byte>
  static HWY_INLINE Ints fold(Ints total, const Byte* from, std::size_t count) {
    return hn::Add(total, load_widened(from, count));
  }
  // Halves go away from zero. A float quotient can be off by one, which the remainder shows.
  static HWY_INLINE Floats result(Ints total, std::size_t cells) {
    const Tag<std::int32_t> ints;
    const Tag<float> floats;
    const Ints divisor = splat(static_cast<std::int32_t>(cells));
    const Ints dividend = hn::Add(hn::Abs(total), hn::ShiftRight<1>(divisor));
    Ints quotient =
        hn::ConvertTo(ints, hn::Div(hn::ConvertTo(floats, dividend), hn::ConvertTo(floats, divisor)));
    const Ints remainder = hn::Sub(dividend, hn::Mul(quotient, divisor));
    quotient = hn::Add(quotient, hn::BroadcastSignBit(remainder));
    quotient = hn::Sub(quotient, hn::VecFromMask(ints, hn::Not(hn::Lt(remainder, divisor))));
    return hn::CopySign(hn::ConvertTo(floats, quotient), hn::ConvertTo(floats, total));
  }
};

// The part of a window that lies inside the input.
struct Cells {
  Cells(const ops::WindowAxis& axis, std::int64_t output, std::int64_t size) {
    const std::int64_t start = output * axis.stride - axis.padding;
    first = std::max<std::int64_t>(start, 0);
    count = std::min(start + axis.taps, size) - first;
  }
  std::size_t first;
  std::size_t count;
};

template <class Pool, class T>
void pool(const Pooling& pooling, const std::byte* input_bytes, std::byte* output_bytes) {
  const auto& [input, output, vertical, horizontal, nchw] = pooling.window;
  const Range<float> range = pooling.range;
  const std::size_t channels = input.channels;
  const std::size_t line = input.width * channels;
  auto* to = reinterpret_cast<T*>(output_bytes);
  for (std::size_t y = 0; y < std::size_t{output.batches} * output.height; ++y) {
    const T* image = reinterpret_cast<const T*>(input_bytes) + y / output.height * input.height * line;
    const Cells down(vertical, static_cast<std::int64_t>(y % output.height), input.height);
    for (std::int64_t x = 0; x < output.width; ++x, to += channels) {
      const Cells across(horizontal, x, input.width);
      const T* corner = image + down.first * line + across.first * channels;
      for_each_vector(channels, [&](std::size_t channel, std::size_t count) NNEMU_LANES {
        auto total = Pool::start();
        for (std::size_t row = 0; row < down.count; ++row) {
          for (std::size_t column = 0; column < across.count; ++column)
            total = Pool::fold(total, corner + row * line + column * channels + channel, count);
        }
        store_floats(clamp_lanes(Pool::result(total, down.count * across.count), range), to + channel, count);
      });
    }
  }
}

template <bool kSquares>
PoolLoop float_mean_loop(Precision accumulation) {
  return accumulation == Precision::kFloat16 ? pool<MeanPool<kSquares, Precision::kFloat16>, float>
                                             : pool<MeanPool<kSquares, Precision::kFloat32>, float>;
}

// Not fused, so that 8-bit results are the same on every processor.
HWY_INLINE Floats interpolate(Floats low, Floats high, float weight) {
  return hn::Add(hn::Mul(low, splat(1 - weight)), hn::Mul(high, splat(weight)));
}

template <class T>
void stretch(const std::byte* line, std::span<const Interpolation> positions, std::size_t channels,
             float* to) {
  const auto* from = reinterpret_cast<const T*>(line);
  for (const Interpolation position : positions) {
    for_each_vector(channels, [&](std::size_t channel, std::size_t count) NNEMU_LANES {
      const Floats low = load_as_floats(from + position.low * channels + channel, count);
      const Floats high = load_as_floats(from + position.high * channels + channel, count);
      store(interpolate(low, high, position.weight), to + channel, count);
    });
    to += channels;
  }
}

template <class T>
void blend(const float* low, const float* high, float weight, std::size_t size, std::byte* output) {
  for_each_vector(size, [&](std::size_t first, std::size_t count) NNEMU_LANES {
    Floats values = interpolate(load(low + first, count), load(high + first, count), weight);
    if constexpr (std::is_integral_v<T>) values = hn::Add(values, splat(0.5F));
    store_floats(values, reinterpret_cast<T*>(output) + first, count);
  });
}

}  // namespace

PoolLoop pool_loop(OperationCode operation, OperandCode type, Precision accumulation) {
  return with_element<float, std::uint8_t, std::int8_t>(type, [&]<class T>() -> PoolLoop {
    if (operation == OperationCode::kMaxPool2D) return pool<MaxPool, T>;
    if constexpr (std::is_integral_v<T>) return pool<QuantizedMeanPool, T>;
    return operation == OperationCode::kL2Pool2D ? float_mean_loop<true>(accumulation)
                                                 : float_mean_loop<false>(accumulation);
  });
}

BilinearLoops bilinear_loops(OperandCode type) {
  return with_element<float, std::uint8_t, std::int8_t>(
      type, []<class T>() { return BilinearLoops{stretch<T>, blend<T>}; });
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

PoolLoop choose_pool_loop(OperationCode operation, OperandCode type, Precision accumulation) {
  return NNEMU_SIMD_CHOOSE(pool_loop)(operation, type, accumulation);
}

BilinearLoops choose_bilinear_loops(OperandCode type) { return NNEMU_SIMD_CHOOSE(bilinear_loops)(type); }

}  // namespace nnemu::cpu
#endif
