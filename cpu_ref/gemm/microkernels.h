#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/numerics.h"

// The GEMM microkernels. They read 32-bit words, each of which is a float, an int32, or a pair of 8-bit
// values that have been widened to 16 bits with their zero point subtracted. Steps and offsets here count
// bytes.
namespace nnemu::cpu {

inline constexpr std::size_t kWordBytes = 4;

enum class Arithmetic {
  kFloat32,
  kFloat16,  // Computes in float32, and rounds every partial sum to float16.
  kInt32,
  kInt16Pairs,
};

// Divides the columns into panels of one vector's width. The last panel may overlap the previous one, so only
// a GEMM narrower than a vector has a partial panel.
struct Panels {
  std::size_t columns = 0;
  std::size_t lanes = 1;

  std::size_t count() const { return (columns + lanes - 1) / lanes; }
  std::size_t width() const { return std::min(columns, lanes); }
  std::size_t first_column(std::size_t panel) const { return std::min(panel * lanes, columns - width()); }
};

template <class Byte>
struct PixelGrid {
  Byte* first = nullptr;
  std::size_t pixel_step = 0;
  std::size_t line_step = 0;
};

// The parameters that convert 32-bit sums to 8-bit results. Each column has its own Multiplier. If there are
// no multipliers, the results are the 32-bit sums themselves.
struct Requantization {
  const std::int32_t* fractions = nullptr;
  const std::int32_t* exponents = nullptr;
  Rounding rounding = Rounding::kDouble;
  std::int32_t zero_point = 0;
  Range<std::int32_t> range = {};
  bool is_signed = false;
};

struct MicrokernelArgs {
  // The height and width of the output to compute, in pixels.
  std::size_t lines = 0;
  std::size_t width = 0;
  PixelGrid<const std::byte> input;
  PixelGrid<std::byte> output;

  // A window consists of `run_bytes` bytes at each of these offsets from its first pixel. In a depthwise GEMM
  // a run is one word, and column n adds n words to the offset.
  std::span<const std::size_t> runs;
  std::size_t run_bytes = 0;

  std::size_t columns = 0;
  const std::byte* weights = nullptr;  // Each panel has one vector for each word of each run.
  const std::byte* bias = nullptr;     // It may be null.

  Range<float> range = {};  // The range that float results are clamped to.
  Requantization requantization;
};

struct GemmShape {
  bool depthwise = false;
  std::size_t pixels = 0;  // The number of pixels that use each weight matrix.
  std::size_t columns = 0;
  std::size_t run_bytes = 0;
  // The weights are not constant, and are already laid out as panels one lane wide.
  bool has_raw_rows = false;
};

struct Microkernel {
  void (*multiply)(const MicrokernelArgs&) = nullptr;
  std::size_t lanes = 1;  // The width of the panels that it reads.
};

Microkernel choose_microkernel(Arithmetic arithmetic, const GemmShape& shape);

}  // namespace nnemu::cpu
