// The loops that all GEMM microkernels share. They compute one register tile at a time: a few pixels by a few
// panels, whose sums fill the vector registers. They finish a block of pixels before moving to the next
// panels, so each panel of weights is loaded once for each block.
//
// This header is included once for each instruction set, whose namespace NNEMU_ISA names, so it has no guard.
// The arithmetic comes from a class Math, which has:
//
//   Vector, and kRegisters, the number of vector registers that tiles may use
//   kColumns, the width of a panel
//   kInputStep and kWeightStep, the bytes of a window and of a panel that one multiplication uses
//   broadcast(input), load(input) and multiply_add(inputs, weights, sums)
//   Strip<kPanels>, the constants of adjacent panels, with column(), weights(), start() and finish()

#include <hwy/base.h>

#include <algorithm>
#include <cstddef>

#include "cpu_ref/gemm/microkernels.h"

namespace nnemu::cpu::NNEMU_ISA {

template <class Math, bool kDepthwise, std::size_t kPixels, std::size_t kPanels>
class Tiles {
 public:
  // Computes kPanels panels for some pixels of a block, in tiles of kPixels pixels.
  static HWY_NOINLINE void compute(const MicrokernelArgs& job, const PixelBlock& block,
                                   std::size_t first_panel, std::size_t first_pixel, std::size_t end_pixel) {
    const Strip strip(job, first_panel);
    const std::byte* const weights = job.weights + first_panel * job.panel_bytes;
    Prefetcher next_strip{weights};
    if (kPrefetches && (first_panel + kPanels) * Math::kColumns < job.end_column && first_pixel < end_pixel) {
      next_strip = {weights + kPanels * job.panel_bytes,
                    kPanels * Math::kWeightStep / divide_up(end_pixel - first_pixel, kPixels)};
    }
    for (std::size_t first = first_pixel; first < end_pixel; first += kPixels) {
      Tile sums;
      strip.start(block, first, sums);
      add_windows(job, strip, block.inputs + first, block.input_shift, weights, next_strip, sums);
      strip.finish(block, first, sums);
    }
  }

 private:
  using Strip = typename Math::template Strip<kPanels>;
  using Vector = typename Math::Vector;
  using Tile = Vector[kPixels][kPanels];

  // The weights of a large model are not in the core's own caches, and the first tile of each strip would
  // wait for them. So the tiles of one strip share the work of fetching the next.
  static constexpr bool kPrefetches = !kDepthwise && kPixels >= 6 && kPanels > 1;
  struct Prefetcher {
    const std::byte* next = nullptr;
    std::size_t step = 0;

    HWY_INLINE void advance() {
      constexpr int kSecondLevelCache = 2;
      __builtin_prefetch(next, 0, kSecondLevelCache);
      next += step;
    }
  };

  static HWY_INLINE void add_windows(const MicrokernelArgs& job, const Strip& strip,
                                     const std::byte* const* pixels, std::size_t shift,
                                     const std::byte* weights, Prefetcher& next_strip, Tile& sums) {
    const std::size_t run_bytes = kDepthwise ? Math::kInputStep : job.run_bytes;
    const std::size_t panel_bytes = job.panel_bytes;
    for (const std::size_t run : job.runs) {
      const std::size_t end = run + shift + run_bytes;
      for (std::size_t at = run + shift; at != end; at += Math::kInputStep, weights += Math::kWeightStep) {
        if constexpr (kPrefetches) next_strip.advance();
        Vector factors[kPanels];
#pragma GCC unroll 32
        for (std::size_t i = 0; i < kPixels * kPanels; ++i) {
          const std::size_t panel = i % kPanels;
          if (i < kPanels) factors[panel] = strip.weights(weights + panel * panel_bytes, panel);
          const std::byte* input = pixels[i / kPanels] + at;
          const Vector values =
              kDepthwise ? Math::load(input + strip.column(panel) * kWordBytes) : Math::broadcast(input);
          sums[i / kPanels][panel] = Math::multiply_add(values, factors[panel], sums[i / kPanels][panel]);
        }
      }
    }
  }
};

// Covers a block with the largest tiles that fit the registers.
template <class Math, bool kDepthwise>
class Tiling {
 public:
  // Computes each pixel on its own, which suits a block of one or two pixels.
  static void multiply_singly(const MicrokernelArgs& job, PixelBlock& block) {
    Tiling tiling(job, block);
    while (tiling.panels_left() >= 4) tiling.template strip<1, 4>();
    // A sum waits for its previous multiplication, so three panels together take no longer than one.
    if (tiling.panels_left() == 3) tiling.template strip<1, 3>();
    if (tiling.panels_left() == 2) tiling.template strip<1, 2>();
    if (tiling.panels_left() == 1) tiling.template strip<1, 1>();
  }

  static void multiply(const MicrokernelArgs& job, PixelBlock& block) {
    Tiling tiling(job, block);
    if constexpr (Math::kRegisters >= 16) {
      if (block.pixels <= kMostSingles) return multiply_singly(job, block);
    }
    // A depthwise tile shares no input between its panels, so a short one loses nothing and suits short
    // lines.
    if constexpr (Math::kRegisters >= 32 && kDepthwise) {
      while (tiling.panels_left() >= 4) tiling.template strip<4, 4>();
    } else if constexpr (Math::kRegisters >= 32) {
      // Five and six panels are split evenly, because a narrow tile does less work for each load.
      while (tiling.panels_left() == 4 || tiling.panels_left() >= 7) tiling.template strip<6, 4>();
      while (tiling.panels_left() >= 3) tiling.template strip<8, 3>();
    }
    if constexpr (Math::kRegisters >= 16) {
      constexpr std::size_t kHeight = kDepthwise ? 4 : Math::kRegisters >= 32 ? 8 : 6;
      while (tiling.panels_left() >= 2) tiling.template strip<kHeight, 2>();
    }
    while (tiling.panels_left() >= 1) tiling.template strip<PixelBlock::kTallestTile, 1>();
  }

 private:
  // This many pixels take less time one by one than as a tile that is mostly repeats.
  static constexpr std::size_t kMostSingles = 2;

  Tiling(const MicrokernelArgs& job, const PixelBlock& block)
      : job_(job),
        block_(block),
        panel_(job.first_column / Math::kColumns),
        end_panel_(divide_up(job.end_column, Math::kColumns)) {}

  std::size_t panels_left() const { return end_panel_ - panel_; }

  template <std::size_t kPixels, std::size_t kPanels>
  void strip() {
    std::size_t tiled = block_.pixels;
    if constexpr (kPixels > 1 && kPanels > 1) {
      if (tiled % kPixels <= kMostSingles) tiled -= tiled % kPixels;
    }
    Tiles<Math, kDepthwise, kPixels, kPanels>::compute(job_, block_, panel_, 0, tiled);
    if constexpr (kPixels > 1 && kPanels > 1) {
      if (tiled < block_.pixels)
        Tiles<Math, kDepthwise, 1, kPanels>::compute(job_, block_, panel_, tiled, block_.pixels);
    }
    panel_ += kPanels;
  }

  const MicrokernelArgs& job_;
  const PixelBlock& block_;
  std::size_t panel_;
  std::size_t end_panel_;
};

}  // namespace nnemu::cpu::NNEMU_ISA
