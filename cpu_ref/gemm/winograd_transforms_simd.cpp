#include "cpu_ref/gemm/winograd_transforms.h"

#define HWY_TARGET_INCLUDE "cpu_ref/gemm/winograd_transforms_simd.cpp"
#include "cpu_ref/simd/each_target.h"
// The headers below are compiled once for each target.
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Applies the input transform along one axis.
HWY_INLINE void winograd_spread(Floats a, Floats b, Floats c, Floats d, Floats (&points)[4]) {
  points[0] = hn::Sub(a, c);
  points[1] = hn::Add(b, c);
  points[2] = hn::Sub(c, b);
  points[3] = hn::Sub(b, d);
}

// Applies the output transform along one axis.
HWY_INLINE void winograd_join(Floats a, Floats b, Floats c, Floats d, Floats (&results)[2]) {
  results[0] = hn::Add(hn::Add(b, c), a);
  results[1] = hn::Sub(hn::Sub(b, c), d);
}

void winograd_input(const float* const* pixels, std::size_t channels, float* points, std::size_t point_step) {
  each_vector(channels, [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    Floats lines[4][4];
#pragma GCC unroll 4
    for (std::size_t y = 0; y < 4; ++y) {
      const float* const* line = pixels + 4 * y;
      winograd_spread(load(line[0] + i, lanes), load(line[1] + i, lanes), load(line[2] + i, lanes),
                      load(line[3] + i, lanes), lines[y]);
    }
#pragma GCC unroll 4
    for (std::size_t x = 0; x < 4; ++x) {
      Floats column[4];
      winograd_spread(lines[0][x], lines[1][x], lines[2][x], lines[3][x], column);
#pragma GCC unroll 4
      for (std::size_t y = 0; y < 4; ++y) store(column[y], points + (4 * y + x) * point_step + i, lanes);
    }
  });
}

void winograd_output(const float* points, std::size_t point_step, const float* bias, Range<float> range,
                     std::size_t channels, float* const* pixels) {
  each_vector(channels, [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    Floats lines[4][2];
#pragma GCC unroll 4
    for (std::size_t y = 0; y < 4; ++y) {
      const float* line = points + 4 * y * point_step + i;
      winograd_join(load(line, lanes), load(line + point_step, lanes), load(line + 2 * point_step, lanes),
                    load(line + 3 * point_step, lanes), lines[y]);
    }
    const Floats offsets = bias ? load(bias + i, lanes) : splat(0.0F);
#pragma GCC unroll 2
    for (std::size_t x = 0; x < 2; ++x) {
      Floats column[2];
      winograd_join(lines[0][x], lines[1][x], lines[2][x], lines[3][x], column);
#pragma GCC unroll 2
      for (std::size_t y = 0; y < 2; ++y)
        store(clamp_lanes(hn::Add(column[y], offsets), range), pixels[2 * y + x] + i, lanes);
    }
  });
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

WinogradTransforms choose_winograd_transforms() {
  return {NNEMU_SIMD_CHOOSE(winograd_input), NNEMU_SIMD_CHOOSE(winograd_output)};
}

}  // namespace nnemu::cpu
#endif
