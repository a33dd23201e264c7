#include "emulator/simulation/values/difference.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

namespace nnemu {
namespace {

constexpr double kInfinitelyFar = std::numeric_limits<double>::infinity();

double distance(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  return std::isfinite(actual) && std::isfinite(expected) ? std::abs(actual - expected) : kInfinitelyFar;
}

// Meeting any one of the three tolerances is enough. `magnitude` is the largest finite magnitude in the whole
// reference tensor.
double allowed_distance(const OperandType& type, double magnitude, const Tolerance& tolerance) {
  // The extra 1e-3 allows for rounding in the product of scale and steps.
  const double steps = is_quantized(type.code) ? (tolerance.steps + 1e-3) * type.scale : 0;
  return std::max({tolerance.absolute, tolerance.relative * magnitude, steps});
}

bool holds_labels(OperandCode code) { return !is_float(code) && !is_quantized(code); }

std::size_t allowed_wrong_labels(std::size_t labels, const Tolerance& tolerance) {
  // The factor slightly above 1 keeps 29% of 100 from being rounded down to 28.
  return static_cast<std::size_t>(tolerance.relative * static_cast<double>(labels) * (1 + 1e-12));
}

// `infinity` is the bit pattern of positive infinity. Every larger magnitude is a NaN. This reads every
// output of a program's partitions, so it uses signed numbers and blocks of a fixed size, which compilers
// vectorise.
template <class Bits>
bool has_numbers_and_no_nan(std::span<const std::byte> values, Bits infinity) {
  constexpr std::size_t kBlockBytes = 256;
  Bits negative_if_number = 0;
  Bits negative_if_nan = 0;
  const auto scan = [&](auto block) {
    for (std::size_t at = 0; at < block.size() / sizeof(Bits); ++at) {
      Bits bits = 0;
      std::memcpy(&bits, block.data() + at * sizeof(Bits), sizeof(Bits));
      bits &= std::numeric_limits<Bits>::max();
      negative_if_number |= static_cast<Bits>(bits - infinity);
      negative_if_nan |= static_cast<Bits>(infinity - bits);
    }
  };
  for (; values.size() >= kBlockBytes; values = values.subspan(kBlockBytes))
    scan(values.first<kBlockBytes>());
  scan(values);
  return negative_if_number < 0 && negative_if_nan >= 0;
}

}  // namespace

Difference compare(const cpu::Tensor& actual, const cpu::Tensor& reference, const Tolerance& tolerance) {
  Difference difference;
  if (actual.type.dimensions != reference.type.dimensions || actual.bytes.size() != reference.bytes.size()) {
    difference.right = false;
    difference.error = kInfinitelyFar;
    difference.other_shape = true;
    return difference;
  }
  if (actual.bytes == reference.bytes) return difference;

  const std::vector<double> got = actual.real_values();
  const std::vector<double> wanted = reference.real_values();
  double magnitude = 0;
  double furthest = 0;
  std::size_t differing = 0;
  for (std::size_t element = 0; element < wanted.size(); ++element) {
    if (std::isfinite(wanted[element])) magnitude = std::max(magnitude, std::abs(wanted[element]));
    const double off = distance(got[element], wanted[element]);
    if (off > 0) ++differing;
    if (off > furthest) {
      furthest = off;
      difference.element = element;
    }
  }
  if (furthest == 0) return difference;
  difference.actual = got[difference.element];
  difference.expected = wanted[difference.element];
  if (holds_labels(reference.type.code)) {
    difference.wrong_labels = differing;
    difference.right = differing <= allowed_wrong_labels(wanted.size(), tolerance);
    difference.error = static_cast<double>(differing) / static_cast<double>(wanted.size());
    return difference;
  }
  difference.right = furthest <= allowed_distance(reference.type, magnitude, tolerance);
  difference.error = magnitude > 0 ? furthest / magnitude : kInfinitelyFar;
  if (is_quantized(reference.type.code) && reference.type.scale > 0)
    difference.steps = std::round(furthest / reference.type.scale);
  return difference;
}

Verdict compare_outputs(std::span<const cpu::Tensor> actual, std::span<const cpu::Tensor> reference,
                        const Tolerance& tolerance) {
  Verdict worst;
  for (std::size_t index = 0; index < actual.size(); ++index) {
    const Difference difference = compare(actual[index], reference[index], tolerance);
    worst = {worst.right && difference.right, std::max(worst.error, difference.error)};
  }
  return worst;
}

bool can_serve_as_reference(OperandCode code, std::span<const std::byte> values) {
  if (!is_float(code) || values.empty()) return true;
  return is_float32(code) ? has_numbers_and_no_nan<std::int32_t>(values, 0x7f800000)
                          : has_numbers_and_no_nan<std::int16_t>(values, 0x7c00);
}

cpu::Tensor snapshot(const OperandType& declared, const Value& value, const std::byte* data) {
  cpu::Tensor tensor{declared.with_dimensions(value.dimensions)};
  if (data != nullptr) tensor.bytes.assign(data, data + tensor.type.bytes());
  return tensor;
}

}  // namespace nnemu
