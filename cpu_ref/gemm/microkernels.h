#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu_ref/gemm/requantization.h"
#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/threads.h"

// The interface of the GEMM microkernels. They read the input in 32-bit words, each of which is a float, an
// int32, or a group of 8-bit values. Steps and offsets here count bytes.
namespace nnemu::cpu {

inline constexpr std::size_t kWordBytes = 4;
// A microkernel may read this far past the end of an im2col buffer's contents, and a copier may write there.
inline constexpr std::size_t kOverrun = 256;

constexpr std::size_t divide_up(std::size_t count, std::size_t divisor) {
  return (count + divisor - 1) / divisor;
}
constexpr std::size_t round_up(std::size_t count, std::size_t unit) { return divide_up(count, unit) * unit; }

// Divides the columns into panels of one vector's width. The last panel may overlap the previous one, so only
// a GEMM narrower than a vector has a partial panel.
struct Panels {
  std::size_t columns = 0;
  std::size_t lanes = 1;

  std::size_t count() const { return divide_up(columns, lanes); }
  std::size_t width() const { return std::min(columns, lanes); }
  std::size_t first_column(std::size_t panel) const { return std::min(panel * lanes, columns - width()); }
};

// The output pixels that one call of a microkernel computes. The last one is repeated, so that every register
// tile can have its full height.
struct PixelBlock {
  static constexpr std::size_t kTallestTile = 8;
  static constexpr std::size_t kUsualPixels = 48;  // It is a multiple of every tile's height.
  // The last block may be this large, so that a few remaining pixels do not need a block of their own.
  static constexpr std::size_t kMostPixels = kUsualPixels + 3 * kTallestTile;
  static constexpr std::size_t kSlots = kMostPixels + kTallestTile;

  std::size_t pixels = 0;
  // These are added to every address, so that the next block along a line can use the same tables.
  std::size_t input_shift = 0;
  std::size_t output_shift = 0;
  const std::byte* inputs[kSlots];  // The first pixel of each window.
  std::byte* outputs[kSlots];
  // The microkernel's own space for MicrokernelArgs::window_factor times the sum of each window.
  std::uint32_t window_terms[kSlots];

  void repeat_last_pixel() {
    std::fill_n(inputs + pixels, kTallestTile, inputs[pixels - 1]);
    std::fill_n(outputs + pixels, kTallestTile, outputs[pixels - 1]);
  }
};

struct MicrokernelArgs {
  // A window consists of `run_bytes` bytes at each of these offsets from its first pixel. In a depthwise GEMM
  // a run is one word, and column n adds n words to the offset.
  std::span<const std::size_t> runs;
  static constexpr std::size_t kOneRun[] = {0};
  std::size_t run_bytes = 0;
  std::size_t run_length = 0;  // The number of values in a run, without those that fill its last word.

  std::size_t columns = 0;
  // The columns to compute. Each bound is `columns` or a multiple of kColumnUnit.
  std::size_t first_column = 0;
  std::size_t end_column = 0;
  static constexpr std::size_t kColumnUnit = 16;

  // These three describe a matrix from WeightPacker.
  const std::byte* column_terms = nullptr;
  const std::byte* weights = nullptr;
  std::size_t panel_bytes = 0;
  const std::byte* bias = nullptr;  // It may be null.

  Range<float> range = {};  // The range that float results are clamped to.
  // The multiple of each window's sum that makes up for a zero point which the packed weights still have.
  std::int32_t window_factor = 0;
  Requantization requantization;
  // The sums of a FloatRow are multiplied by these.
  const float* column_scales = nullptr;
  float row_scale = 1;

  // Narrows a job for all the columns to one thread's share of them.
  void keep_columns_of(Part part) {
    const std::size_t units = columns / kColumnUnit;
    first_column = part.begin(units) * kColumnUnit;
    if (part.end(units) < units) end_column = part.end(units) * kColumnUnit;
  }
};

// The form in which a microkernel reads weights. A panel has `lanes` groups for each step along the runs.
struct WeightLayout {
  std::size_t lanes = 1;
  std::size_t group = 1;  // The number of one column's weights that are stored together.
  std::size_t element_bytes = kWordBytes;
  std::size_t run_unit = group;  // Each run is padded with zeros to a multiple of this many weights.
};

struct Microkernel {
  void (*multiply)(const MicrokernelArgs&, PixelBlock&) = nullptr;
  WeightLayout layout;
};

// What the choice of a microkernel depends on.
struct GemmShape {
  bool depthwise = false;
  std::size_t pixels = 0;  // The number of pixels that use each weight matrix.
  std::size_t columns = 0;
  std::size_t runs = 0;
  std::size_t run_length = 0;
  // The weights are not constant, and are already laid out as panels one lane wide.
  bool has_raw_rows = false;
  // Each weight can be stored as one signed byte, with no zero point.
  bool has_byte_weights = false;

  // Returns true if each weight is used so seldom that loading it takes longer than multiplying by it.
  bool is_limited_by_weights() const { return pixels <= 2; }
};

// The kinds of arithmetic on whole words. byte_kernels.h has the arithmetic on 8-bit values.
enum class Arithmetic {
  kFloat32,
  kFloat16,  // Computes in float32, and rounds every partial sum to float16.
  kInt32,
};

Microkernel choose_microkernel(Arithmetic arithmetic, const GemmShape& shape);

// Returns the number of words in the vectors that those microkernels use.
std::size_t word_lanes();

}  // namespace nnemu::cpu
