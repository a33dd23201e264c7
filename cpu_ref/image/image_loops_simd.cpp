#include "cpu_ref/image/image_loops.h"

#include <algorithm>
#include <cmath>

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

// Each kind of pooling defines how to read values as a vector of totals, combine totals, and write a result.
template <class T>
struct MaxPool {
  using Total = T;
  using Totals = hn::ScalableTag<T>;
  using Vec = hn::Vec<Totals>;
  static HWY_INLINE Vec read(const T* from) { return hn::LoadU(Totals(), from); }
  // Start from the lowest value, because a total that began as NaN would hide the values after it.
  static HWY_INLINE Vec start(Vec values) { return fold(hn::Set(Totals(), hwy::LowestValue<T>()), values); }

  static HWY_INLINE Vec fold(Vec total, Vec values) {
    if constexpr (std::is_same_v<T, float>) {
      return larger(total, values);
    } else {
      return hn::Max(total, values);
    }
  }
  static HWY_INLINE void write(Vec total, std::size_t /*cells*/, Range<T> range, T* to) {
    if constexpr (std::is_same_v<T, float>) {
      store(clamp_lanes(total, range), to);
    } else {
      hn::StoreU(hn::Min(hn::Max(total, hn::Set(Totals(), range.min)), hn::Set(Totals(), range.max)),
                 Totals(), to);
    }
  }
};

// Computes an average. With `kSquares` it computes the root mean square, for L2_POOL_2D.
template <bool kSquares, Precision kPrecision>
struct MeanPool {
  using Total = float;
  using Totals = Tag<float>;
  static HWY_INLINE Floats read(const float* from) {
    const Floats values = load(from);
    return kSquares ? hn::Mul(values, values) : values;
  }
  static HWY_INLINE Floats start(Floats values) { return values; }

  static HWY_INLINE Floats fold(Floats total, Floats values) {
    total = hn::Add(total, values);
    return kPrecision == Precision::kFloat16 ? round_lanes_to_half(total) : total;
  }
  static HWY_INLINE void write(Floats total, std::size_t cells, Range<float> range, float* to) {
    const Floats mean = hn::Div(total, splat(static_cast<float>(cells)));
    store(clamp_lanes(kSquares ? hn::Sqrt(mean) : mean, range), to);
  }
};

template <class Byte>
struct QuantizedMeanPool {
  static constexpr std::int64_t kMaxCells = (1 << 23) - 1;  // More cells could overflow a total.

  using Total = std::int32_t;
  using Totals = Tag<std::int32_t>;
  static HWY_INLINE Ints read(const Byte* from) { return load_widened(from); }
  static HWY_INLINE Ints start(Ints values) { return values; }
  static HWY_INLINE Ints fold(Ints total, Ints values) { return hn::Add(total, values); }
  // Rounds halves away from zero. The float quotient can be off by one, which the remainder corrects.
  static HWY_INLINE void write(Ints total, std::size_t cells, Range<Byte> range, Byte* to) {
    const Totals ints;
    const Tag<float> floats;
    const Ints divisor = splat(static_cast<std::int32_t>(cells));
    const Ints dividend = hn::Add(hn::Abs(total), hn::ShiftRight<1>(divisor));
    Ints mean = hn::ConvertTo(ints, hn::Div(hn::ConvertTo(floats, dividend), hn::ConvertTo(floats, divisor)));
    const Ints remainder = hn::Sub(dividend, hn::Mul(mean, divisor));
    mean = hn::Add(mean, hn::BroadcastSignBit(remainder));
    mean = hn::Sub(mean, hn::VecFromMask(ints, hn::Not(hn::Lt(remainder, divisor))));
    mean = hn::IfThenElse(hn::Lt(total, splat(0)), hn::Neg(mean), mean);
    store_narrowed(hn::Min(hn::Max(mean, splat<std::int32_t>(range.min)), splat<std::int32_t>(range.max)),
                   to);
  }
};

// Computes a quantised average over a window of any size, one value at a time.
template <class Byte>
struct WideMeanPool {
  using Total = std::int64_t;
  using Totals = hn::CappedTag<Total, 1>;
  using Vec = hn::Vec<Totals>;

  static HWY_INLINE Vec read(const Byte* from) { return hn::Set(Totals(), *from); }
  static HWY_INLINE Vec start(Vec value) { return value; }
  static HWY_INLINE Vec fold(Vec total, Vec value) { return hn::Add(total, value); }

  static HWY_INLINE void write(Vec total, std::size_t cells, Range<Byte> range, Byte* to) {
    const double mean = static_cast<double>(hn::GetLane(total)) / static_cast<double>(cells);
    *to = range.clamp(static_cast<Byte>(std::round(mean)));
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

// Reduces `rows` lines of `size` values to one line of totals.
template <class Pool, class T>
void fold_lines(const T* from, std::size_t rows, std::size_t size, typename Pool::Total* totals) {
  const typename Pool::Totals tag;
  constexpr std::size_t kWidth = hn::MaxLanes(tag);
  static_assert(kWidth <= kLineSlack);
  for (std::size_t row = 0; row < rows; ++row, from += size) {
    const auto fold_at = [&](const T* values, std::size_t i) NNEMU_LANES {
      const auto read = Pool::read(values);
      hn::StoreU(row == 0 ? Pool::start(read) : Pool::fold(hn::LoadU(tag, totals + i), read), tag,
                 totals + i);
    };
    std::size_t i = 0;
#pragma GCC unroll 2
    for (; i + kWidth <= size; i += kWidth) fold_at(from + i, i);
    T rest[kWidth] = {};
    std::copy(from + i, from + size, rest);
    fold_at(rest, i);
  }
}

// Reduces a line of totals horizontally. A pixel's last vector may overrun into the next pixel, which is
// written afterwards.
template <class Pool, class T>
void fold_columns(const Pooling& pooling, const typename Pool::Total* totals, std::size_t rows, T* to) {
  const typename Pool::Totals tag;
  const ops::Window window = pooling.window;
  const Range<T> range = {static_cast<T>(pooling.range.min), static_cast<T>(pooling.range.max)};
  const std::size_t channels = window.input.channels;
  for (std::int64_t x = 0; x < window.output.width; ++x, to += channels) {
    const Cells across(window.horizontal, x, window.input.width);
    for (std::size_t channel = 0; channel < channels; channel += hn::MaxLanes(tag)) {
      const auto* first = totals + across.first * channels + channel;
      auto total = hn::LoadU(tag, first);
      for (std::size_t column = 1; column < across.count; ++column)
        total = Pool::fold(total, hn::LoadU(tag, first + column * channels));
      Pool::write(total, rows * across.count, range, to + channel);
    }
  }
}

template <class Pool, class T>
void pool(const Pooling& pooling, const KernelCall& call) {
  const auto& [input, output, vertical, horizontal, nchw] = pooling.window;
  const std::size_t input_line = std::size_t{input.width} * input.channels;
  const std::size_t output_line = std::size_t{output.width} * output.channels;
  const std::size_t lines = std::size_t{output.batches} * output.height;
  auto* const totals = call.scratch.take<typename Pool::Total>(input_line + kLineSlack);
  std::fill_n(totals + input_line, kLineSlack, 0);
  // fold_columns() may write past the end of a line. Lines near the end of the output are therefore written
  // here first, and then copied.
  T* const spare = call.scratch.take<T>(output_line + kLineSlack);
  for (std::size_t y = 0; y < lines; ++y) {
    const Cells down(vertical, static_cast<std::int64_t>(y % output.height), input.height);
    const std::size_t first_line = y / output.height * input.height + down.first;
    fold_lines<Pool>(call.input<T>(0) + first_line * input_line, down.count, input_line, totals);
    T* const results = call.output<T>() + y * output_line;
    const bool has_slack = (lines - y - 1) * output_line >= kLineSlack;
    fold_columns<Pool>(pooling, totals, down.count, has_slack ? results : spare);
    if (!has_slack) std::copy_n(spare, output_line, results);
  }
}

template <bool kSquares>
PoolLoop float_mean_loop(Precision accumulation) {
  return accumulation == Precision::kFloat16 ? pool<MeanPool<kSquares, Precision::kFloat16>, float>
                                             : pool<MeanPool<kSquares, Precision::kFloat32>, float>;
}

// This avoids fused multiply-add, so that 8-bit results are the same on every processor.
HWY_INLINE Floats interpolate(Floats low, Floats high, float weight) {
  return hn::Add(hn::Mul(low, splat(1 - weight)), hn::Mul(high, splat(weight)));
}

template <class T>
void stretch(std::span<const std::byte> line, std::span<const Interpolation> positions, std::size_t channels,
             float* to) {
  const auto* from = reinterpret_cast<const T*>(line.data());
  const std::size_t size = line.size() / sizeof(T);
  for (const Interpolation position : positions) {
    const std::size_t low = position.low * channels;
    const std::size_t high = position.high * channels;
    for (std::size_t channel = 0; channel < channels; channel += kLanes) {
      const std::size_t readable = size - high - channel;
      store(interpolate(load_as_floats(from + low + channel, readable),
                        load_as_floats(from + high + channel, readable), position.weight),
            to + channel);
    }
    to += channels;
  }
}

template <class T>
void blend(const float* low, const float* high, float weight, std::size_t size, std::byte* output) {
  const auto blended = [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    return interpolate(load(low + i, lanes), load(high + i, lanes), weight);
  };
  if constexpr (std::is_same_v<T, float>) {
    fill_vectors(reinterpret_cast<T*>(output), size, blended);
  } else {
    const Range<std::int32_t> range = {hwy::LimitsMin<T>(), hwy::LimitsMax<T>()};
    fill_vectors(reinterpret_cast<T*>(output), size, range,
                 [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
                   // As on Android, this truncates, so a negative result is often 1 too high.
                   return hn::ConvertTo(Tag<std::int32_t>(), hn::Add(blended(i, lanes), splat(0.5F)));
                 });
  }
}

}  // namespace

PoolLoop pool_loop(const KernelSpec& spec, const ops::Window& window) {
  return with_element<float, std::uint8_t, std::int8_t>(spec.outputs[0].code, [&]<class T>() -> PoolLoop {
    if (spec.code == OperationCode::kMaxPool2D) return pool<MaxPool<T>, T>;
    if constexpr (std::is_integral_v<T>) {
      const bool fits = window.vertical.taps * window.horizontal.taps <= QuantizedMeanPool<T>::kMaxCells;
      return fits ? pool<QuantizedMeanPool<T>, T> : pool<WideMeanPool<T>, T>;
    }
    return spec.code == OperationCode::kL2Pool2D ? float_mean_loop<true>(spec.accumulation)
                                                 : float_mean_loop<false>(spec.accumulation);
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

PoolLoop choose_pool_loop(const KernelSpec& spec, const ops::Window& window) {
  return NNEMU_SIMD_CHOOSE(pool_loop)(spec, window);
}

BilinearLoops choose_bilinear_loops(OperandCode type) { return NNEMU_SIMD_CHOOSE(bilinear_loops)(type); }

}  // namespace nnemu::cpu
#endif
