// The microkernels compute a GEMM one register tile at a time: a few pixels by a few panels, whose sums fill
// the vector registers. They finish a block of pixels before moving to the next panels, so each panel of
// weights is loaded once for each block.

#include "cpu_ref/gemm/microkernels.h"

#include <cstring>

#define HWY_TARGET_INCLUDE "cpu_ref/gemm/microkernels_simd.cpp"
#include "cpu_ref/simd/each_target.h"
// The headers below are compiled once for each target.
#include "cpu_ref/gemm/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {
namespace {

constexpr std::size_t kTallestTile = 8;
constexpr std::size_t kBlockPixels = 48;  // It is a multiple of every tile's height.
// The last block may be this large, so that a few remaining pixels do not need a block of their own.
constexpr std::size_t kLargestBlock = kBlockPixels + 3 * kTallestTile;

// The pixels of one block. The last one is repeated, so that every tile can have its full height.
struct Block {
  std::size_t pixels = 0;
  const std::byte* inputs[kLargestBlock + kTallestTile];
  std::byte* outputs[kLargestBlock + kTallestTile];
};

// Buffers 32-bit sums until they are requantised, since requantisation needs all the registers.
struct PanelSums {
  alignas(64) std::int32_t lanes[(kLargestBlock + kTallestTile) * kLanes];
};

HWY_NOINLINE void store_requantized(const MicrokernelArgs& job, const Block& block, std::size_t column,
                                    const PanelSums& sums) {
  alignas(64) std::uint8_t results[kLargestBlock * kLanes];
  const std::size_t pixels = block.pixels;
  const std::size_t width = job.columns;
  if (job.requantization.fractions == nullptr) {
    for (std::size_t pixel = 0; pixel < pixels; ++pixel)
      store(load(sums.lanes + pixel * kLanes), reinterpret_cast<std::int32_t*>(block.outputs[pixel]) + column,
            width);
    return;
  }
  if (job.requantization.is_signed) {
    requantize(job.requantization, column, width, sums.lanes, pixels,
               reinterpret_cast<std::int8_t*>(results));
  } else {
    requantize(job.requantization, column, width, sums.lanes, pixels, results);
  }
#pragma GCC unroll 4
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    auto* output = reinterpret_cast<std::uint8_t*>(block.outputs[pixel]) + column;
    store(load(results + pixel * kLanes), output, width);
  }
}

// Calls compute(keep), which must call keep(pixel, panel, sums) for every pixel, and then writes the results.
template <class Math, std::size_t kPanels, class Compute>
HWY_INLINE void write_results(const MicrokernelArgs& job, const Block& block,
                              const std::size_t (&columns)[kPanels], const Compute& compute) {
  using Word = typename Math::Word;
  if constexpr (std::is_same_v<Math, Int16PairMath>) {
    PanelSums sums[kPanels];
    compute([&](std::size_t pixel, std::size_t panel, Ints sum)
                NNEMU_LANES { store(sum, sums[panel].lanes + pixel * kLanes); });
    for (std::size_t panel = 0; panel < kPanels; ++panel)
      store_requantized(job, block, columns[panel], sums[panel]);
  } else {
    const Range<float> range = job.range;
    const std::size_t width = kPanels > 1 ? kLanes : job.columns;
    compute([&](std::size_t pixel, std::size_t panel, Vector<Word> sum) NNEMU_LANES {
      if constexpr (std::is_same_v<Word, float>) sum = clamp_lanes(sum, range);
      store(sum, reinterpret_cast<Word*>(block.outputs[pixel]) + columns[panel], width);
    });
  }
}

template <class Word>
HWY_INLINE Vector<Word> load_bias(const MicrokernelArgs& job, std::size_t column) {
  return job.bias ? load(reinterpret_cast<const Word*>(job.bias) + column, job.columns) : splat(Word{0});
}

// Computes kPanels panels for all pixels of a block, in tiles of kPixels pixels.
template <class Math, bool kDepthwise, std::size_t kPixels, std::size_t kPanels>
class Strip {
 public:
  static HWY_NOINLINE void compute(const MicrokernelArgs& job, const Block& block, std::size_t first_panel) {
    const Strip strip(job, first_panel);
    write_results<Math>(job, block, strip.columns_,
                        [&](const auto& keep) NNEMU_LANES { strip.sum_tiles(block, keep); });
  }

 private:
  using Word = typename Math::Word;
  using Sum = Vector<Word>;
  using Tile = Sum[kPixels][kPanels];

  HWY_INLINE Strip(const MicrokernelArgs& job, std::size_t first_panel)
      : runs_(job.runs),
        run_bytes_(job.run_bytes),
        panel_words_(runs_.size() * run_bytes_ / kWordBytes * kLanes),
        weights_(reinterpret_cast<const Word*>(job.weights) + first_panel * panel_words_) {
#pragma GCC unroll 16
    for (std::size_t panel = 0; panel < kPanels; ++panel) {
      columns_[panel] = Panels{job.columns, kLanes}.first_column(first_panel + panel);
      bias_[panel] = load_bias<Word>(job, columns_[panel]);
    }
  }

  template <class Keep>
  HWY_INLINE void sum_tiles(const Block& block, const Keep& keep) const {
    for (std::size_t first = 0; first < block.pixels; first += kPixels) {
      Tile sums;
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kPixels * kPanels; ++i) {
        sums[i / kPanels][i % kPanels] = bias_[i % kPanels];
      }
      add_window(block.inputs + first, sums);
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kPixels * kPanels; ++i) {
        keep(first + i / kPanels, i % kPanels, sums[i / kPanels][i % kPanels]);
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
  std::size_t columns_[kPanels];
  Sum bias_[kPanels];
};

// Computes as many strips of this shape as fit, starting at `panel`. Returns the first panel that remains.
template <class Math, bool kDepthwise, std::size_t kPixels, std::size_t kPanels>
std::size_t compute_strips(const MicrokernelArgs& job, const Block& block, std::size_t panel) {
  for (const std::size_t end = Panels{job.columns, kLanes}.count(); panel + kPanels <= end; panel += kPanels)
    Strip<Math, kDepthwise, kPixels, kPanels>::compute(job, block, panel);
  return panel;
}

template <class Math, bool kDepthwise>
void compute_block(const MicrokernelArgs& job, const Block& block) {
  std::size_t panel = 0;
  if constexpr (Math::kFillsRegisters) {
    if (block.pixels <= 2) {
      panel = compute_strips<Math, kDepthwise, 1, 4>(job, block, panel);
      panel = compute_strips<Math, kDepthwise, 1, 1>(job, block, panel);
    }
    panel = compute_strips<Math, kDepthwise, 6, 2>(job, block, panel);
  }
  compute_strips<Math, kDepthwise, kTallestTile, 1>(job, block, panel);
}

// A microkernel that vectorises along the runs and sums the lanes at the end. Each column's weights are a
// panel one lane wide. It suits GEMMs with one or two columns, where a tile would leave most lanes idle. It
// also suits a few pixels with non-constant weights, because a row-major matrix then needs no packing.
template <class Math>
class DotProducts {
 public:
  static void compute(const MicrokernelArgs& job, const Block& block) {
    const Panels panels{job.columns, kLanes};
    for (std::size_t panel = 0; panel < panels.count(); ++panel) {
      const std::size_t columns[] = {panels.first_column(panel)};
      Word totals[kLargestBlock + kStreams][kLanes];
      sum_panel(job, block, columns[0], panels.width(), totals);
      const Sum bias = load_bias<Word>(job, columns[0]);
      write_results<Math>(job, block, columns, [&](const auto& keep) NNEMU_LANES {
        for (std::size_t pixel = 0; pixel < block.pixels; ++pixel)
          keep(pixel, 0, hn::Add(load(totals[pixel], job.columns), bias));
      });
    }
  }

 private:
  using Word = typename Math::Word;
  using Sum = Vector<Word>;
  // The number of dot products that dot() computes at once. A stream is the operand that differs between
  // them: either a column's weights or a pixel's window.
  static constexpr std::size_t kStreams = kTallestTile;

  static void sum_panel(const MicrokernelArgs& job, const Block& block, std::size_t first_column,
                        std::size_t width, Word (*totals)[kLanes]) {
    const auto weights_of = [&](std::size_t lane) {
      return job.weights + (first_column + std::min(lane, width - 1)) * job.runs.size() * job.run_bytes;
    };
    if (job.runs.size() == 1 && width == kLanes && kLanes % kStreams == 0) {
      const std::byte* weights[std::max(kLanes, kStreams)];
      for (std::size_t lane = 0; lane < kLanes; ++lane) weights[lane] = weights_of(lane);
      for (std::size_t pixel = 0; pixel < block.pixels; ++pixel) {
        for (std::size_t lane = 0; lane < kLanes; lane += kStreams)
          dot(job, block.inputs[pixel], weights + lane, &totals[pixel][lane], 1);
      }
      return;
    }
    for (std::size_t pixel = 0; pixel < block.pixels; pixel += kStreams) {
      for (std::size_t lane = 0; lane < width; ++lane)
        dot(job, weights_of(lane), block.inputs + pixel, &totals[0][0] + pixel * kLanes + lane, kLanes);
    }
  }

  // Computes the dot product of each stream's runs with the contiguous words at `shared`.
  static HWY_NOINLINE void dot(const MicrokernelArgs& job, const std::byte* shared,
                               const std::byte* const* streams, Word* totals, std::size_t total_step) {
    Sum sums[kStreams];
#pragma GCC unroll 16
    for (Sum& sum : sums) sum = splat(Word{0});
    for (const std::size_t run : job.runs) {
      each_vector(job.run_bytes / kWordBytes, [&](std::size_t word, std::size_t lanes) NNEMU_LANES {
        const Sum factors = load(reinterpret_cast<const Word*>(shared) + word, lanes);
#pragma GCC unroll 16
        for (std::size_t i = 0; i < kStreams; ++i)
          sums[i] = Math::multiply_add(load(reinterpret_cast<const Word*>(streams[i] + run) + word, lanes),
                                       factors, sums[i]);
      });
      shared += job.run_bytes;
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kStreams; ++i)
      totals[i * total_step] = hn::GetLane(hn::SumOfLanes(Tag<Word>(), sums[i]));
  }
};

void for_each_block(const MicrokernelArgs& job, void (*compute)(const MicrokernelArgs&, const Block&)) {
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

template <void (*kCompute)(const MicrokernelArgs&, const Block&)>
void multiply(const MicrokernelArgs& job) {
  for_each_block(job, kCompute);
}

template <class Math>
Microkernel microkernel_of(const GemmShape& shape) {
  if (shape.depthwise) return {multiply<compute_block<Math, true>>, kLanes};
  if constexpr (Math::kFillsRegisters && kLanes > 1) {
    const bool suits_dots = shape.columns <= kLanes / 4 || (shape.has_raw_rows && shape.pixels <= 8);
    if (suits_dots && shape.run_bytes >= 2 * kLanes * kWordBytes)
      return {multiply<DotProducts<Math>::compute>, 1};
  }
  return {multiply<compute_block<Math, false>>, kLanes};
}

}  // namespace

Microkernel microkernel(Arithmetic arithmetic, const GemmShape& shape) {
  switch (arithmetic) {
    case Arithmetic::kFloat32:
      return microkernel_of<Float32Math>(shape);
    case Arithmetic::kFloat16:
      return microkernel_of<Float16Math>(shape);
    case Arithmetic::kInt16Pairs:
      return microkernel_of<Int16PairMath>(shape);
    case Arithmetic::kInt32:
      break;
  }
  NNEMU_ASSERT(!shape.depthwise);
  return {multiply<compute_block<Int32Math, false>>, kLanes};
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

Microkernel choose_microkernel(Arithmetic arithmetic, const GemmShape& shape) {
  return NNEMU_SIMD_CHOOSE(microkernel)(arithmetic, shape);
}

}  // namespace nnemu::cpu
#endif
