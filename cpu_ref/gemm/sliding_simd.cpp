#include <algorithm>
#include <cstdint>

#include "cpu_ref/gemm/sliding.h"

#define HWY_TARGET_INCLUDE "cpu_ref/gemm/sliding_simd.cpp"
#include "cpu_ref/simd/each_target.h"
// The header below is compiled once for each target.
#include "cpu_ref/simd/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {
namespace {

constexpr std::int64_t kMostLines = 8;
alignas(64) constexpr float kZeros[kLanes] = {};

// A tile is kPixels output pixels by one panel. A dilated window is an ordinary one over every dilation-th
// pixel, so each such phase of the line is tiled on its own.
template <std::int64_t kTaps, std::int64_t kStride, std::int64_t kPixels>
class SlidingWindow {
 public:
  static void compute(const GemmGeometry& geometry, const MicrokernelArgs& job, const std::byte* plane,
                      std::size_t input_ring, std::size_t line, std::byte* output) {
    const SpatialAxis& down = geometry.vertical;
    const SpatialAxis& across = geometry.horizontal;
    const std::int64_t dilation = across.window.dilation;
    Tile tile{.line_count = down.window.taps,
              .input_step = across.input_step * dilation,
              .output_step = across.output_step * dilation,
              .prefetches = dilation == 1 && input_ring == 0};
    for (std::int64_t tap = 0; tap < down.window.taps; ++tap) {
      const std::int64_t y = static_cast<std::int64_t>(line) * down.window.stride +
                             tap * down.window.dilation - down.window.padding;
      if (y >= 0 && y < down.inputs)
        tile.lines[tap] =
            reinterpret_cast<const float*>(plane) + (input_ring == 0 ? y : y % input_ring) * down.input_step;
    }
    const std::int64_t padding = across.window.padding / dilation;
    for (std::int64_t phase = 0; phase < dilation; ++phase) {
      const auto outputs = static_cast<std::int64_t>(divide_up(across.outputs - phase, dilation));
      const auto inputs = static_cast<std::int64_t>(divide_up(across.inputs - phase, dilation));
      for (std::int64_t next = 0; next < outputs; next += kPixels) {
        const std::int64_t x = std::min(next, outputs - kPixels);  // The last tile overlaps the one before.
        const std::int64_t first = x * kStride - padding;
        tile.offset = phase * across.input_step + first * tile.input_step;
        tile.before = -first;
        tile.after = first + kSpan - inputs;
        tile.output = reinterpret_cast<float*>(output) + phase * across.output_step + x * tile.output_step;
        if (tile.before > 0 || tile.after > 0) {
          compute_tiles<true>(job, tile);
        } else {
          compute_tiles<false>(job, tile);
        }
      }
    }
  }

 private:
  static constexpr std::int64_t kSpan = (kPixels - 1) * kStride + kTaps;  // The input pixels of a tile.

  // Steps and offsets count floats.
  struct Tile {
    const float* lines[kMostLines] = {};  // A line of padding is null.
    std::int64_t line_count = 0;
    std::ptrdiff_t input_step = 0;
    std::ptrdiff_t output_step = 0;
    std::ptrdiff_t offset = 0;
    // The number of input pixels that are padding at each end, if it is positive.
    std::int64_t before = 0;
    std::int64_t after = 0;
    float* output = nullptr;
    bool prefetches = false;
  };

  // The processor cannot predict the loads, which jump from pixel to pixel. So each panel asks for its share
  // of a later tile, in the input lines that no earlier output line has read.
  static HWY_INLINE void prefetch(const Tile& tile, std::size_t panel) {
    constexpr std::size_t kCacheLine = 64;
    constexpr std::size_t kShare = kPixels * kStride * kLanes * sizeof(float);
    const std::size_t ahead =
        (tile.offset + kSpan * tile.input_step) * sizeof(float) + panel * kShare + 2 * kShare;
    for (std::int64_t line = std::max<std::int64_t>(tile.line_count - kStride, 0); line < tile.line_count;
         ++line) {
      if (tile.lines[line] == nullptr) continue;
      const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(tile.lines[line]) + ahead;
#pragma GCC unroll 32
      for (std::size_t at = 0; at < kShare; at += kCacheLine)
        __builtin_prefetch(reinterpret_cast<const void*>(first + at));
    }
  }

  template <bool kAtEdge>
  static HWY_INLINE void compute_tiles(const MicrokernelArgs& job, const Tile& tile) {
    const Panels panels{job.columns, kLanes};
    const auto* weights = reinterpret_cast<const float*>(job.weights);
    const auto* bias = reinterpret_cast<const float*>(job.bias);
    const Range<float> range = job.range;
    for (std::size_t panel = 0; panel < panels.count(); ++panel) {
      const std::size_t column = panels.first_column(panel);
      if (tile.prefetches) prefetch(tile, panel);
      Floats sums[kPixels];
      const Floats first = bias ? load(bias + column) : splat(0.0F);
#pragma GCC unroll 32
      for (std::int64_t pixel = 0; pixel < kPixels; ++pixel) sums[pixel] = first;
      for (std::int64_t line = 0; line < tile.line_count; ++line, weights += kTaps * kLanes)
        add_line<kAtEdge>(tile, tile.lines[line], static_cast<std::ptrdiff_t>(column), weights, sums);
      float* output = tile.output + column;
      const std::ptrdiff_t output_step = tile.output_step;
#pragma GCC unroll 32
      for (std::int64_t pixel = 0; pixel < kPixels; ++pixel)
        store(clamp_lanes(sums[pixel], range), output + pixel * output_step);
    }
  }

  template <bool kAtEdge>
  static HWY_INLINE void add_line(const Tile& tile, const float* line, std::ptrdiff_t column,
                                  const float* weights, Floats (&sums)[kPixels]) {
    Floats factors[kTaps];
#pragma GCC unroll 32
    for (std::int64_t tap = 0; tap < kTaps; ++tap) factors[tap] = load(weights + tap * kLanes);
    const float* const base = line ? line : kZeros;
    const std::ptrdiff_t step = line ? tile.input_step : 0;
    std::ptrdiff_t at = line ? tile.offset + column : 0;
#pragma GCC unroll 32
    for (std::int64_t x = 0; x < kSpan; ++x, at += step) {
      const bool is_padding = kAtEdge && ((x < kTaps / 2 && x < tile.before) ||
                                          (kSpan - x <= kTaps / 2 && kSpan - x <= tile.after));
      const Floats values = load(is_padding ? kZeros : base + at);
#pragma GCC unroll 32
      for (std::int64_t tap = 0; tap < kTaps; ++tap) {
        const std::int64_t pixel = (x - tap) / kStride;
        if (x >= tap && (x - tap) % kStride == 0 && pixel < kPixels)
          sums[pixel] = hn::MulAdd(values, factors[tap], sums[pixel]);
      }
    }
  }
};

// Picks the width of tile that takes the least time, counting the overlap of the last one.
template <std::int64_t kTaps, std::int64_t kStride>
SlidingLoop sliding_loop_for(std::size_t fewest_outputs, std::size_t most_outputs) {
  const auto cost = [&](std::size_t pixels) {
    return pixels > fewest_outputs ? SIZE_MAX : divide_up(most_outputs, pixels) * (pixels + 1);
  };
  if constexpr (kTaps == 3) {
    if (cost(5) < std::min({cost(8), cost(7), cost(4)})) return SlidingWindow<kTaps, kStride, 5>::compute;
  }
  if (cost(8) <= std::min(cost(7), cost(4)) && fewest_outputs >= 8)
    return SlidingWindow<kTaps, kStride, 8>::compute;
  if (cost(7) <= cost(4) && fewest_outputs >= 7) return SlidingWindow<kTaps, kStride, 7>::compute;
  return fewest_outputs >= 4 ? SlidingWindow<kTaps, kStride, 4>::compute : nullptr;
}

}  // namespace

SlidingLoop sliding_loop([[maybe_unused]] const GemmGeometry& geometry) {
  if constexpr (kLanes > 1) {
    const SpatialAxis& across = geometry.horizontal;
    const auto [taps, stride, dilation, padding] = across.window;
    if (geometry.columns.per_channel != 1 || geometry.columns.size < kLanes ||
        geometry.vertical.window.taps > kMostLines)
      return nullptr;
    // Only half a window at each end of a tile is checked for padding.
    const std::int64_t most_padding = taps / 2 * dilation;
    if (padding < 0 || padding > most_padding || across.reach() - padding - across.inputs > most_padding ||
        padding % dilation != 0 || (dilation > 1 && stride > 1))
      return nullptr;
    const std::size_t fewest = across.outputs / dilation;
    const std::size_t most = divide_up(across.outputs, dilation);
    if (taps == 3 && stride == 1) return sliding_loop_for<3, 1>(fewest, most);
    if (taps == 3 && stride == 2) return sliding_loop_for<3, 2>(fewest, most);
    if (taps == 5 && stride == 1) return sliding_loop_for<5, 1>(fewest, most);
    if (taps == 5 && stride == 2) return sliding_loop_for<5, 2>(fewest, most);
  }
  return nullptr;
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

SlidingLoop choose_sliding_loop(const GemmGeometry& geometry) {
  return NNEMU_SIMD_CHOOSE(sliding_loop)(geometry);
}

}  // namespace nnemu::cpu
#endif
