#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/numerics.h"

// The inner loops of a GemmGeometry. They read 32-bit words: a float, an integer, or a pair of 8-bit values
// that have been widened to 16 bits and had their zero point taken away. Steps and offsets here count bytes.
namespace nnemu::cpu {

inline constexpr std::size_t kWordBytes = 4;

enum class Arithmetic {
  kFloat32,
  kFloat16,  // Floats, with every partial sum rounded to float16.
  kInt32,
  kInt16Pairs,
};

// The columns are cut into panels as wide as a vector. The last one overlaps its neighbour if it must, so
// only a product narrower than a vector has a partial panel.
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

// How sums of pairs become 8-bit results. There is a Multiplier for each column.
struct Requantization {
  const std::int32_t* fractions = nullptr;
  const std::int32_t* exponents = nullptr;
  Rounding rounding = Rounding::kDouble;
  std::int32_t zero_point = 0;
  Range<std::int32_t> range = {};
  bool is_signed = false;
};

struct MicrokernelArgs {
  std::size_t lines = 0;
  std::size_t width = 0;
  PixelGrid<const std::byte> input;
  PixelGrid<std::byte> output;

  // What a window sees: `run_bytes` at each of these offsets from its first pixel. A depthwise run is one
  // word, and each column adds its own number of words to the offset.
  std::span<const std::size_t> runs;
  std::size_t run_bytes = 0;

  std::size_t columns = 0;
  const std::byte* weights = nullptr;  // For each panel, a vector for each word of each run.
  const std::byte* bias = nullptr;     // Optional.

  Range<float> range = {};  // For floats.
  Requantization requantization;
};

struct GemmShape {
  bool depthwise = false;
  std::size_t pixels = 0;  // That use each matrix of weights.
  std::size_t columns = 0;
  std::size_t run_bytes = 0;
  bool has_raw_rows = false;  // The weights change, and come as panels one lane wide.
};

struct Microkernel {
  void (*multiply)(const MicrokernelArgs&) = nullptr;
  std::size_t lanes = 1;  // The width of the panels that it reads.
};

Microkernel choose_microkernel(Arithmetic arithmetic, const GemmShape& shape);

}  // namespace nnemu::cpu
