#include "emulator/values/judge.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nnemu {
namespace {

constexpr double kInfinitelyFar = std::numeric_limits<double>::infinity();

double distance(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  return std::isfinite(actual) && std::isfinite(expected) ? std::abs(actual - expected) : kInfinitelyFar;
}

double allowed_distance(const OperandType& type, double magnitude, const Tolerance& tolerance) {
  // The slack absorbs the rounding of scale times steps.
  const double steps = is_quantized(type.code) ? (tolerance.steps + 1e-3) * type.scale : 0;
  return std::max({tolerance.absolute, tolerance.relative * magnitude, steps});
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
  for (std::size_t element = 0; element < wanted.size(); ++element) {
    if (std::isfinite(wanted[element])) magnitude = std::max(magnitude, std::abs(wanted[element]));
    if (const double off = distance(got[element], wanted[element]); off > furthest) {
      furthest = off;
      difference.element = element;
    }
  }
  if (furthest == 0) return difference;
  difference.right = furthest <= allowed_distance(reference.type, magnitude, tolerance);
  difference.error = magnitude > 0 ? furthest / magnitude : kInfinitelyFar;
  difference.actual = got[difference.element];
  difference.expected = wanted[difference.element];
  if (is_quantized(reference.type.code) && reference.type.scale > 0)
    difference.steps = std::round(furthest / reference.type.scale);
  return difference;
}

Verdict judge(std::span<const cpu::Tensor> actual, std::span<const cpu::Tensor> reference,
              const Tolerance& tolerance) {
  Verdict worst;
  for (std::size_t index = 0; index < reference.size(); ++index) {
    const Difference difference = compare(actual[index], reference[index], tolerance);
    worst = {worst.right && difference.right, std::max(worst.error, difference.error)};
  }
  return worst;
}

cpu::Tensor snapshot(const OperandType& declared, const Value& value, const std::byte* data) {
  cpu::Tensor tensor{declared.with_dimensions(value.dimensions)};
  if (data != nullptr) tensor.bytes.assign(data, data + tensor.type.bytes());
  return tensor;
}

}  // namespace nnemu
