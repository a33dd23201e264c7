// The product is computed a tile at a time: a few pixels by a few panels, whose sums fill the registers.
// Tiles go down a block of pixels before they move across, so a panel of weights is fetched once for the
// block.

#include "cpu_ref/product/tiles.h"

#include <cstring>

#define HWY_TARGET_INCLUDE "cpu_ref/product/tiles_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"
#include "cpu_ref/simd/multiplier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {
namespace {

struct Float32Math {
  using Word = float;
  static constexpr bool kFillsRegisters = true;
  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return hn::MulAdd(a, b, sum); }
};

struct Float16Math {
  using Word = float;
  static constexpr bool kFillsRegisters = false;
  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
    return round_lanes_to_half(hn::Add(hn::Mul(a, b), sum));
  }
};

struct Int32Math {
  using Word = std::int32_t;
  static constexpr bool kFillsRegisters = false;
  static HWY_INLINE Ints multiply_add(Ints a, Ints b, Ints sum) { return hn::Add(hn::Mul(a, b), sum); }
};

struct PairMath {
  using Word = std::int32_t;
  static constexpr bool kFillsRegisters = true;
  static HWY_INLINE Ints multiply_add(Ints a, Ints b, Ints sum) {
#if HWY_TARGET == HWY_SCALAR
    const auto low = [](Ints pair) { return static_cast<std::int16_t>(pair.raw); };
    return hn::Add(splat(low(a) * low(b) + (a.raw >> 16) * (b.raw >> 16)), sum);
#else
    const Tag<std::int32_t> words;
    const hn::Repartition<std::int16_t, decltype(words)> halves;
    Ints upper = hn::Zero(words);
    const Ints lower = hn::ReorderWidenMulAccumulate(words, hn::BitCast(halves, a), hn::BitCast(halves, b),
                                                     hn::Zero(words), upper);
    return hn::Add(hn::RearrangeToOddPlusEven(lower, upper), sum);
#endif
  }
};

constexpr std::size_t kTallestTile = 8;
constexpr std::size_t kBlockPixels = 48;  // A multiple of every tile's height.
constexpr std::size_t kLargestBlock = kBlockPixels + 3 * kTallestTile;

// Pixels that are computed together. The last is repeated, so that tiles need not stop short.
struct Block {
  std::size_t pixels = 0;
  const std::byte* inputs[kLargestBlock + kTallestTile];
  std::byte* outputs[kLargestBlock + kTallestTile];
};

// Where sums of pairs wait to be scaled, which needs the registers to itself.
struct PanelSums {
  alignas(64) std::int32_t pixels[kLargestBlock + kTallestTile][kLanes];
};

template <class Byte>
HWY_NOINLINE void requantize(const Multiplication& job, const Block& block, std::size_t column,
                             const PanelSums& sums) {
  const Requantization& scaling = job.requantization;
  const std::size_t width = job.columns;
  const Multipliers multipliers(load(scaling.fractions + column, width),
                                load(scaling.exponents + column, width), scaling.rounding);
  const Ints zero_point = splat(scaling.zero_point);
  const Ints lowest = splat(scaling.range.min - scaling.zero_point);
  const Ints highest = splat(scaling.range.max - scaling.zero_point);
  for (std::size_t pixel = 0, pixels = block.pixels; pixel < pixels; ++pixel) {
    const Ints scaled = hn::Min(hn::Max(multipliers.apply(load(sums.pixels[pixel])), lowest), highest);
    store_narrowed(hn::Add(scaled, zero_point), reinterpret_cast<Byte*>(block.outputs[pixel]) + column,
                   width);
  }
}

// A strip of kPanels panels down a block, in tiles of kPixels pixels.
template <class Math, bool kDepthwise, std::size_t kPixels, std::size_t kPanels>
class Strip {
 public:
  static HWY_NOINLINE void compute(const Multiplication& job, const Block& block, std::size_t first_panel) {
    const Strip strip(job, first_panel);
    if constexpr (std::is_same_v<Math, PairMath>) {
      PanelSums sums[kPanels];
      strip.sum_tiles(block, [&](std::size_t pixel, std::size_t panel, Sum sum)
                                 NNEMU_LANES { store(sum, sums[panel].pixels[pixel]); });
      const auto finish = job.requantization.is_signed ? requantize<std::int8_t> : requantize<std::uint8_t>;
      for (std::size_t panel = 0; panel < kPanels; ++panel)
        finish(job, block, strip.columns_[panel], sums[panel]);
    } else {
      const Range<float> range = job.range;
      strip.sum_tiles(block, [&](std::size_t pixel, std::size_t panel, Sum sum) NNEMU_LANES {
        if constexpr (std::is_same_v<Word, float>) sum = clamp_lanes(sum, range);
        store(sum, reinterpret_cast<Word*>(block.outputs[pixel]) + strip.columns_[panel], strip.width_);
      });
    }
  }

 private:
  using Word = typename Math::Word;
  using Sum = Vector<Word>;
  using Tile = Sum[kPixels][kPanels];

  HWY_INLINE Strip(const Multiplication& job, std::size_t first_panel)
      : runs_(job.runs),
        run_bytes_(job.run_bytes),
        panel_words_(runs_.size() * run_bytes_ / kWordBytes * kLanes),
        weights_(reinterpret_cast<const Word*>(job.weights) + first_panel * panel_words_),
        width_(kPanels > 1 ? kLanes : job.columns) {
#pragma GCC unroll 16
    for (std::size_t panel = 0; panel < kPanels; ++panel) {
      columns_[panel] = Panels{job.columns, kLanes}.first_column(first_panel + panel);
      bias_[panel] =
          job.bias ? load(reinterpret_cast<const Word*>(job.bias) + columns_[panel], width_) : splat(Word{0});
    }
  }

  template <class Store>
  HWY_INLINE void sum_tiles(const Block& block, Store store_sum) const {
    for (std::size_t first = 0; first < block.pixels; first += kPixels) {
      Tile sums;
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kPixels * kPanels; ++i) {
        sums[i / kPanels][i % kPanels] = bias_[i % kPanels];
      }
      add_window(block.inputs + first, sums);
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kPixels * kPanels; ++i) {
        store_sum(first + i / kPanels, i % kPanels, sums[i / kPanels][i % kPanels]);
      }
    }
  }

  HWY_INLINE void add_window(const std::byte* const* pixels, Tile& sums) const {
    const Word* weights = weights_;
    for (const std::size_t run : runs_) {
      const std::size_t end = run + (kDepthwise ? kWordBytes : run_bytes_);
      for (std::size_t offset = run; offset != end; offset += kWordBytes, weights += kLanes)
        add_word(pixels, offset, weights, sums);
    }
  }

  HWY_INLINE void add_word(const std::byte* const* pixels, std::size_t offset, const Word* weights,
                           Tile& sums) const {
    Sum factors[kPanels];
#pragma GCC unroll 16
    for (std::size_t panel = 0; panel < kPanels; ++panel) {
      factors[panel] = load(weights + panel * panel_words_);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kPixels * kPanels; ++i) {
      const std::size_t panel = i % kPanels;
      Sum& sum = sums[i / kPanels][panel];
      sum = Math::multiply_add(read(pixels[i / kPanels] + offset, columns_[panel]), factors[panel], sum);
    }
  }

  static HWY_INLINE Sum read(const std::byte* input, std::size_t column) {
    if constexpr (kDepthwise) return load(reinterpret_cast<const Word*>(input) + column);
    Word word;
    std::memcpy(&word, input, sizeof word);
    return splat(word);
  }

  std::span<const std::size_t> runs_;
  std::size_t run_bytes_;
  std::size_t panel_words_;
  const Word* weights_;
  std::size_t width_;
  std::size_t columns_[kPanels];
  Sum bias_[kPanels];
};

// Computes as many strips of this kind as fit from `panel` on, and returns the first panel that is left.
template <class Math, bool kDepthwise, std::size_t kPixels, std::size_t kPanels>
std::size_t compute_strips(const Multiplication& job, const Block& block, std::size_t panel) {
  for (const std::size_t end = Panels{job.columns, kLanes}.count(); panel + kPanels <= end; panel += kPanels)
    Strip<Math, kDepthwise, kPixels, kPanels>::compute(job, block, panel);
  return panel;
}

template <class Math, bool kDepthwise>
void compute_block(const Multiplication& job, const Block& block) {
  std::size_t panel = 0;
  if constexpr (Math::kFillsRegisters && !kDepthwise) {
    if (block.pixels <= 2) {
      panel = compute_strips<Math, false, 1, 4>(job, block, panel);
      panel = compute_strips<Math, false, 1, 1>(job, block, panel);
    }
  }
  if constexpr (Math::kFillsRegisters) panel = compute_strips<Math, kDepthwise, 6, 2>(job, block, panel);
  compute_strips<Math, kDepthwise, kTallestTile, 1>(job, block, panel);
}

void for_each_block(const Multiplication& job, void (*compute)(const Multiplication&, const Block&)) {
  Block block;
  std::size_t line = 0;
  std::size_t x = 0;
  for (std::size_t left = job.lines * job.width; left > 0; left -= block.pixels) {
    block.pixels = left <= kLargestBlock ? left : kBlockPixels;
    for (std::size_t pixel = 0; pixel < block.pixels;) {
      const std::byte* input = job.input.first + line * job.input.line_step;
      std::byte* output = job.output.first + line * job.output.line_step;
      for (const std::size_t end = std::min(job.width, x + block.pixels - pixel); x < end; ++x, ++pixel) {
        block.inputs[pixel] = input + x * job.input.pixel_step;
        block.outputs[pixel] = output + x * job.output.pixel_step;
      }
      if (x == job.width) x = 0, ++line;
    }
    std::fill_n(block.inputs + block.pixels, kTallestTile, block.inputs[block.pixels - 1]);
    std::fill_n(block.outputs + block.pixels, kTallestTile, block.outputs[block.pixels - 1]);
    compute(job, block);
  }
}

template <class Math, bool kDepthwise>
void multiply(const Multiplication& job) {
  for_each_block(job, compute_block<Math, kDepthwise>);
}

template <class Math>
TileLoop tile_loop_of(bool depthwise) {
  return {depthwise ? multiply<Math, true> : multiply<Math, false>, kLanes};
}

}  // namespace

TileLoop tile_loop(Arithmetic arithmetic, bool depthwise) {
  switch (arithmetic) {
    case Arithmetic::kFloat32:
      return tile_loop_of<Float32Math>(depthwise);
    case Arithmetic::kFloat16:
      return tile_loop_of<Float16Math>(depthwise);
    case Arithmetic::kPairs:
      return tile_loop_of<PairMath>(depthwise);
    case Arithmetic::kInt32:
      break;
  }
  NNEMU_ASSERT(!depthwise);
  return {multiply<Int32Math, false>, kLanes};
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

TileLoop choose_tile_loop(Arithmetic arithmetic, bool depthwise) {
  return NNEMU_SIMD_CHOOSE(tile_loop)(arithmetic, depthwise);
}

}  // namespace nnemu::cpu
#endif
