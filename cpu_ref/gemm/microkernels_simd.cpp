// The microkernels for floats and int32.

#include "cpu_ref/gemm/microkernels.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "runtime/core/assert.h"

#define HWY_TARGET_INCLUDE "cpu_ref/gemm/microkernels_simd.cpp"
#include "cpu_ref/simd/each_target.h"
// The headers below are compiled once for each target.
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
#define NNEMU_ISA HWY_NAMESPACE
#include "cpu_ref/gemm/tiles-inl.h"

namespace nnemu::cpu::HWY_NAMESPACE {
namespace {

constexpr std::size_t kVectorRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;

template <class Word>
HWY_INLINE Vector<Word> load_bias(const MicrokernelArgs& job, std::size_t column, std::size_t count) {
  return job.bias ? load(reinterpret_cast<const Word*>(job.bias) + column, count) : splat(Word{0});
}

template <class Word>
HWY_INLINE void store_results(Vector<Word> sums, Range<float> range, std::byte* pixel, std::size_t column,
                              std::size_t count) {
  if constexpr (std::is_same_v<Word, float>) sums = clamp_lanes(sums, range);
  store(sums, reinterpret_cast<Word*>(pixel) + column, count);
}

// The arithmetic in which each lane holds the sum of one column. It needs a multiply_add().
template <class T>
struct WordMath {
  using Word = T;
  using Vector = HWY_NAMESPACE::Vector<Word>;
  static constexpr std::size_t kRegisters =
      0;  // This selects a single shape of tile, to keep the code small.
  static constexpr std::size_t kColumns = kLanes;
  static constexpr std::size_t kInputStep = kWordBytes;
  static constexpr std::size_t kWeightStep = kLanes * kWordBytes;

  static HWY_INLINE Vector load(const std::byte* from) {
    return HWY_NAMESPACE::load(reinterpret_cast<const Word*>(from));
  }
  static HWY_INLINE Vector broadcast(const std::byte* from) {
    return splat(*reinterpret_cast<const Word*>(from));
  }

  template <std::size_t kPanels>
  class Strip {
   public:
    HWY_INLINE Strip(const MicrokernelArgs& job, std::size_t first_panel)
        : range_(job.range), width_(kPanels > 1 ? kLanes : job.columns) {
#pragma GCC unroll 32
      for (std::size_t panel = 0; panel < kPanels; ++panel) {
        columns_[panel] = Panels{job.columns, kLanes}.first_column(first_panel + panel);
        bias_[panel] = load_bias<Word>(job, columns_[panel], width_);
      }
    }

    HWY_INLINE std::size_t column(std::size_t panel) const { return columns_[panel]; }
    HWY_INLINE Vector weights(const std::byte* from, std::size_t /*panel*/) const { return load(from); }

    template <std::size_t kPixels>
    HWY_INLINE void start(const PixelBlock& /*block*/, std::size_t /*first*/,
                          Vector (&sums)[kPixels][kPanels]) const {
#pragma GCC unroll 32
      for (std::size_t i = 0; i < kPixels * kPanels; ++i) sums[i / kPanels][i % kPanels] = bias_[i % kPanels];
    }

    template <std::size_t kPixels>
    HWY_INLINE void finish(const PixelBlock& block, std::size_t first,
                           Vector (&sums)[kPixels][kPanels]) const {
      const std::size_t shift = block.output_shift;
#pragma GCC unroll 32
      for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
        std::byte* const output = block.outputs[first + pixel] + shift;
#pragma GCC unroll 32
        for (std::size_t panel = 0; panel < kPanels; ++panel)
          store_results<Word>(sums[pixel][panel], range_, output, columns_[panel], width_);
      }
    }

   private:
    Range<float> range_;
    std::size_t width_;
    std::size_t columns_[kPanels];
    Vector bias_[kPanels];
  };
};

struct Float32Math : WordMath<float> {
  static constexpr std::size_t kRegisters = kVectorRegisters;
  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return hn::MulAdd(a, b, sum); }
};

struct Float16Math : WordMath<float> {
  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
    return round_lanes_to_half(hn::Add(hn::Mul(a, b), sum));
  }
};

struct Int32Math : WordMath<std::int32_t> {
  static HWY_INLINE Ints multiply_add(Ints a, Ints b, Ints sum) { return hn::Add(hn::Mul(a, b), sum); }
};

#if HWY_TARGET != HWY_SCALAR
// Gives each column two lanes, one for the even terms of its sum and one for the odd. A panel is then half as
// wide, so that 8 or 24 columns fill whole vectors of 16 lanes.
struct PairedFloatMath : Float32Math {
  static constexpr std::size_t kColumns = kLanes / 2;
  static constexpr std::size_t kInputStep = 2 * kWordBytes;

  static HWY_INLINE Floats broadcast(const std::byte* from) {
    std::uint64_t pair = 0;
    std::memcpy(&pair, from, sizeof pair);
    return hn::BitCast(Tag<float>(), hn::Set(hn::Repartition<std::uint64_t, Tag<float>>(), pair));
  }

  template <std::size_t kPanels>
  class Strip {
   public:
    HWY_INLINE Strip(const MicrokernelArgs& job, std::size_t first_panel)
        : range_(job.range), width_(kPanels > 1 ? kColumns : std::min(job.columns, kColumns)) {
#pragma GCC unroll 32
      for (std::size_t panel = 0; panel < kPanels; ++panel) {
        columns_[panel] = Panels{job.columns, kColumns}.first_column(first_panel + panel);
        const Floats bias = load_bias<float>(job, columns_[panel], width_);
        bias_[panel] = hn::ConcatLowerLower(Tag<float>(), bias, bias);
      }
    }

    HWY_INLINE std::size_t column(std::size_t panel) const { return columns_[panel]; }
    HWY_INLINE Floats weights(const std::byte* from, std::size_t /*panel*/) const { return load(from); }

    template <std::size_t kPixels>
    HWY_INLINE void start(const PixelBlock& /*block*/, std::size_t /*first*/,
                          Floats (&sums)[kPixels][kPanels]) const {
#pragma GCC unroll 32
      for (std::size_t i = 0; i < kPixels * kPanels; ++i) sums[i / kPanels][i % kPanels] = splat(0.0F);
    }

    // The results of two pixels fill one vector.
    template <std::size_t kPixels>
    HWY_INLINE void finish(const PixelBlock& block, std::size_t first,
                           Floats (&sums)[kPixels][kPanels]) const {
      const Tag<float> all;
      const std::size_t shift = block.output_shift;
#pragma GCC unroll 32
      for (std::size_t i = 0; i < (kPixels + 1) / 2 * kPanels; ++i) {
        const std::size_t panel = i % kPanels;
        const std::size_t low = i / kPanels * 2;
        const std::size_t high = std::min(low + 1, kPixels - 1);
        const Floats totals = hn::Add(hn::ConcatEven(all, sums[high][panel], sums[low][panel]),
                                      hn::ConcatOdd(all, sums[high][panel], sums[low][panel]));
        const Floats results = clamp_lanes(hn::Add(totals, bias_[panel]), range_);
        store_half(results, block.outputs[first + low] + shift, panel);
        if (high != low)
          store_half(hn::ConcatUpperUpper(all, results, results), block.outputs[first + high] + shift, panel);
      }
    }

   private:
    HWY_INLINE void store_half(Floats results, std::byte* pixel, std::size_t panel) const {
      float* const to = reinterpret_cast<float*>(pixel) + columns_[panel];
      if (HWY_UNLIKELY(width_ < kColumns)) return store(results, to, width_);
      hn::StoreU(hn::LowerHalf(results), hn::Half<Tag<float>>(), to);
    }

    Range<float> range_;
    std::size_t width_;
    std::size_t columns_[kPanels];
    Floats bias_[kPanels];
  };
};

// The choice does not depend on the number of lanes, because it changes the order of the additions, and
// processors must agree on that. The sums must be long enough to make up for joining the pairs.
bool suits_pairs(const GemmShape& shape) {
  const std::size_t depth = shape.runs * shape.run_length;
  const bool fills_lanes =
      shape.columns <= 8 ? depth >= 8 : shape.columns > 16 && shape.columns <= 24 && depth >= 96;
  return fills_lanes && shape.run_length % 2 == 0;
}
#endif

// A microkernel that vectorises along the runs and sums the lanes at the end. Each column's weights are a
// panel one lane wide. It suits GEMMs with one or two columns, where a tile would leave most lanes idle. It
// also suits a few pixels with non-constant weights, because a row-major matrix then needs no packing.
class DotProducts {
 public:
  static void multiply(const MicrokernelArgs& job, PixelBlock& block) {
    const Panels panels{job.columns, kLanes};
    for (std::size_t panel = job.first_column / kLanes; panel * kLanes < job.end_column; ++panel) {
      const std::size_t column = panels.first_column(panel);
      float totals[PixelBlock::kSlots][kLanes];
      sum_panel(job, block, column, panels.width(), totals);
      const Floats bias = load_bias<float>(job, column, job.columns);
      for (std::size_t pixel = 0; pixel < block.pixels; ++pixel) {
        store_results<float>(hn::Add(load(totals[pixel], job.columns), bias), job.range,
                             block.outputs[pixel] + block.output_shift, column, job.columns);
      }
    }
  }

 private:
  // The number of dot products that dot() computes at once. A stream is the operand that differs between
  // them: either a column's weights or a pixel's window.
  static constexpr std::size_t kStreams = PixelBlock::kTallestTile;

  static void sum_panel(const MicrokernelArgs& job, const PixelBlock& block, std::size_t first_column,
                        std::size_t width, float (*totals)[kLanes]) {
    const std::byte* weights[std::max(kLanes, kStreams)];
    for (std::size_t lane = 0; lane < width; ++lane)
      weights[lane] = job.weights + (first_column + lane) * job.panel_bytes;
    if (job.runs.size() == 1 && width == kLanes && kLanes % kStreams == 0) {
      for (std::size_t pixel = 0; pixel < block.pixels; ++pixel) {
        for (std::size_t lane = 0; lane < kLanes; lane += kStreams)
          dot(job, block.inputs[pixel] + block.input_shift, weights + lane, 0, &totals[pixel][lane], 1);
      }
      return;
    }
    for (std::size_t pixel = 0; pixel < block.pixels; pixel += kStreams) {
      for (std::size_t lane = 0; lane < width; ++lane) {
        dot(job, weights[lane], block.inputs + pixel, block.input_shift,
            &totals[0][0] + pixel * kLanes + lane, kLanes);
      }
    }
  }

  // Computes the dot product of each stream's runs with the contiguous words at `shared`.
  static HWY_NOINLINE void dot(const MicrokernelArgs& job, const std::byte* shared,
                               const std::byte* const* streams, std::size_t shift, float* totals,
                               std::size_t total_step) {
    Floats sums[kStreams];
#pragma GCC unroll 16
    for (Floats& sum : sums) sum = splat(0.0F);
    for (const std::size_t run : job.runs) {
      each_vector(job.run_length, [&](std::size_t word, std::size_t lanes) NNEMU_LANES {
        const Floats factors = load(reinterpret_cast<const float*>(shared) + word, lanes);
#pragma GCC unroll 16
        for (std::size_t i = 0; i < kStreams; ++i) {
          const auto* stream = reinterpret_cast<const float*>(streams[i] + shift + run);
          sums[i] = hn::MulAdd(load(stream + word, lanes), factors, sums[i]);
        }
      });
      shared += job.run_bytes;
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kStreams; ++i)
      totals[i * total_step] = hn::GetLane(hn::SumOfLanes(Tag<float>(), sums[i]));
  }
};

template <class Math>
Microkernel tiled(bool depthwise) {
  return {depthwise ? Tiling<Math, true>::multiply : Tiling<Math, false>::multiply, {.lanes = kLanes}};
}

Microkernel float32_microkernel(const GemmShape& shape) {
  if (shape.depthwise) return tiled<Float32Math>(true);
#if HWY_TARGET != HWY_SCALAR
  const bool suits_dots = shape.columns <= 2 || (shape.has_raw_rows && shape.pixels <= 8);
  if (suits_dots && shape.run_length >= 2 * kLanes) return {DotProducts::multiply, {.lanes = 1}};
  if (suits_pairs(shape))
    return {Tiling<PairedFloatMath, false>::multiply, {.lanes = kLanes / 2, .group = 2}};
#endif
  return tiled<Float32Math>(false);
}

}  // namespace

Microkernel microkernel(Arithmetic arithmetic, const GemmShape& shape) {
  if (arithmetic == Arithmetic::kFloat32) return float32_microkernel(shape);
  if (arithmetic == Arithmetic::kFloat16) return tiled<Float16Math>(shape.depthwise);
  NNEMU_ASSERT(!shape.depthwise);
  return {Tiling<Int32Math, false>::multiply, {.lanes = kLanes}};
}

std::size_t vector_words() { return kLanes; }

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

Microkernel choose_microkernel(Arithmetic arithmetic, const GemmShape& shape) {
  return NNEMU_SIMD_CHOOSE(microkernel)(arithmetic, shape);
}

std::size_t word_lanes() { return NNEMU_SIMD_CHOOSE(vector_words)(); }

}  // namespace nnemu::cpu
#endif
