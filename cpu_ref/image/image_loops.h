#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu_ref/kernel.h"
#include "cpu_ref/math/activation_range.h"
#include "runtime/operations/image/window.h"

// The vector loops of pooling and resizing, for NHWC images of float32 or 8 bits. Both take one axis at a
// time, by way of a line in scratch memory.
namespace nnemu::cpu {

// The room after such a line, in elements. It lets whole vectors serve pixels with any number of channels.
inline constexpr std::size_t kLineSlack = 64;

struct Pooling {
  ops::Window window;
  Range<float> range = {};  // In stored numbers.
};

using PoolLoop = void (*)(const Pooling&, const KernelCall&);
PoolLoop choose_pool_loop(const KernelSpec& spec, const ops::Window& window);

// An output position between two positions of the input.
struct Interpolation {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  float weight = 0;  // That of `high`.
};

// Bilinear resizing goes along a line first, and then between two such lines.
struct BilinearLoops {
  void (*stretch)(std::span<const std::byte> line, std::span<const Interpolation> positions,
                  std::size_t channels, float* stretched);
  void (*blend)(const float* low, const float* high, float weight, std::size_t count, std::byte* output);
};
BilinearLoops choose_bilinear_loops(OperandCode type);

}  // namespace nnemu::cpu
