#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu_ref/kernel.h"
#include "cpu_ref/math/activation_range.h"
#include "runtime/operations/image/window.h"

// The SIMD loops of pooling and resizing, for float32 or 8-bit NHWC images. Both process one axis at a time,
// and keep the intermediate line in scratch memory.
namespace nnemu::cpu {

// The number of spare elements after an intermediate line. They let the loops use whole vectors for any
// number of channels.
inline constexpr std::size_t kLineSlack = 64;

struct Pooling {
  ops::Window window;
  Range<float> range = {};  // For an 8-bit output, the range is in quantised values.
};

using PoolLoop = void (*)(const Pooling&, const KernelCall&);
PoolLoop choose_pool_loop(const KernelSpec& spec, const ops::Window& window);

// An output position between two positions of the input.
struct Interpolation {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  float weight = 0;  // The weight of `high`.
};

// Bilinear resizing first interpolates along each line (`stretch`), and then between two lines (`blend`).
struct BilinearLoops {
  void (*stretch)(std::span<const std::byte> line, std::span<const Interpolation> positions,
                  std::size_t channels, float* stretched);
  void (*blend)(const float* low, const float* high, float weight, std::size_t count, std::byte* output);
};
BilinearLoops choose_bilinear_loops(OperandCode type);

}  // namespace nnemu::cpu
