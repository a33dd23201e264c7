#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu_ref/buffer.h"
#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/multiplier.h"

namespace nnemu::cpu {

// The vectors with which a microkernel scales one panel in its registers. Each sum is multiplied by a
// fraction to 64 bits, an addend supplies all the rounding, and the high word is shifted right. The 64-bit
// lanes of a vector hold either the even columns or the odd ones.
enum class ScaleVector : std::uint8_t { kEvenFractions, kOddFractions, kEvenAddends, kOddAddends, kShifts };
inline constexpr std::size_t kScaleVectors = 5;

// The parameters that convert the 32-bit sums of one matrix to 8-bit results. Each column has its own
// Multiplier. If there are no multipliers, the results are the 32-bit sums themselves.
struct Requantization {
  const std::int32_t* fractions = nullptr;
  const std::int32_t* exponents = nullptr;
  Rounding rounding = Rounding::kDouble;
  std::int32_t zero_point = 0;
  Range<std::int32_t> range = {};

  // Each panel's scale vectors, and whether they can express its multipliers. The step counts panels, and is
  // 0 if all panels share their vectors.
  const std::byte* scale_vectors = nullptr;
  const std::uint8_t* has_scale_vectors = nullptr;
  std::size_t panel_step = 0;

  // Finishes `width` columns of some pixels, for any multipliers. The pixels' sums are `sums_step` apart.
  void (*finish)(const Requantization&, std::size_t column, std::size_t width, const std::int32_t* sums,
                 std::size_t sums_step, std::span<std::byte* const> pixels, std::size_t shift) = nullptr;
};

// Holds the tables that a Requantization points to.
class RequantizationTables {
 public:
  // Makes no tables, for a GEMM whose results are its sums.
  RequantizationTables();
  // `multipliers` has one entry for each column of each matrix. Of `common`, only the rounding, the zero
  // point and the range are read.
  RequantizationTables(const Requantization& common, std::span<const Multiplier> multipliers,
                       std::size_t columns, std::size_t lanes);

  // Returns the parameters of the matrix whose first column is `channel`.
  Requantization at(std::size_t channel) const;

 private:
  Requantization common_;
  std::size_t columns_ = 1;
  std::size_t lanes_ = 1;
  std::vector<std::int32_t> fractions_;
  std::vector<std::int32_t> exponents_;
  Buffer scale_vectors_;
  std::vector<std::uint8_t> has_scale_vectors_;
};

// Returns the loop for Requantization::finish.
decltype(Requantization::finish) choose_requantization_loop();

}  // namespace nnemu::cpu
