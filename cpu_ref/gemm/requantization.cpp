#include "cpu_ref/gemm/requantization.h"

#include <algorithm>
#include <cstring>

#include "cpu_ref/gemm/microkernels.h"

namespace nnemu::cpu {
namespace {

// Writes one lane of a panel's scale vectors. Returns false if they cannot express the multiplier.
bool write_scale_lane(Multiplier multiplier, Rounding rounding, std::size_t lane, std::size_t lanes,
                      std::byte* vectors) {
  // A fraction of 0 gives 0 with any exponent.
  const int shift = multiplier.fraction == 0 ? 1 : -multiplier.exponent;
  if (shift < 1 || rounding == Rounding::kHalfEven) return false;
  std::int64_t addend = rounding == Rounding::kTruncate ? 0 : std::int64_t{1} << (30 + shift);
  if (rounding == Rounding::kDouble) addend += 1 << 30;

  const auto write = [&](ScaleVector vector, std::size_t word, auto value) {
    std::memcpy(vectors + (static_cast<std::size_t>(vector) * lanes + word) * kWordBytes, &value,
                sizeof value);
  };
  const bool is_odd = lane % 2 != 0;
  write(is_odd ? ScaleVector::kOddFractions : ScaleVector::kEvenFractions, lane / 2 * 2,
        std::int64_t{multiplier.fraction});
  write(is_odd ? ScaleVector::kOddAddends : ScaleVector::kEvenAddends, lane / 2 * 2, addend);
  write(ScaleVector::kShifts, lane, std::int32_t{shift - 1});
  return true;
}

}  // namespace

RequantizationTables::RequantizationTables() : common_{.finish = choose_requantization_loop()} {}

RequantizationTables::RequantizationTables(const Requantization& common,
                                           std::span<const Multiplier> multipliers, std::size_t columns,
                                           std::size_t lanes)
    : common_(common), columns_(columns), lanes_(lanes) {
  common_.finish = choose_requantization_loop();
  for (const Multiplier& multiplier : multipliers) {
    fractions_.push_back(multiplier.fraction);
    exponents_.push_back(multiplier.exponent);
  }
  const auto is_uniform = [](const auto& values) {
    return std::ranges::count(values, values.front()) == std::ssize(values);
  };
  common_.panel_step = is_uniform(fractions_) && is_uniform(exponents_) ? 0 : 1;

  const Panels panels{columns, lanes};
  const std::size_t count = common_.panel_step == 0 ? 1 : multipliers.size() / columns * panels.count();
  const std::size_t panel_bytes = kScaleVectors * lanes * kWordBytes;
  std::byte* vectors = scale_vectors_.reserve(count * panel_bytes);
  for (std::size_t panel = 0; panel < count; ++panel, vectors += panel_bytes) {
    const std::size_t first = panel / panels.count() * columns + panels.first_column(panel % panels.count());
    bool fits = true;
    for (std::size_t lane = 0; lane < lanes && fits; ++lane) {
      fits = write_scale_lane(multipliers[first + std::min(lane, panels.width() - 1)], common.rounding, lane,
                              lanes, vectors);
    }
    has_scale_vectors_.push_back(fits);
  }
}

Requantization RequantizationTables::at(std::size_t channel) const {
  Requantization matrix = common_;
  if (fractions_.empty()) return matrix;
  const std::size_t panel =
      channel == 0 ? 0 : channel / columns_ * Panels{columns_, lanes_}.count() * common_.panel_step;
  matrix.fractions = &fractions_[channel];
  matrix.exponents = &exponents_[channel];
  matrix.scale_vectors = scale_vectors_.data() + panel * kScaleVectors * lanes_ * kWordBytes;
  matrix.has_scale_vectors = &has_scale_vectors_[panel];
  return matrix;
}

}  // namespace nnemu::cpu
