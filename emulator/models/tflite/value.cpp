#include "emulator/models/tflite/value.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "cpu_ref/tensor.h"
#include "emulator/models/tflite/budget.h"
#include "emulator/models/tflite/refusal.h"

namespace nnemu::tflite {
namespace {

std::span<const std::byte> known_bytes(const Value& value) {
  if (!value.constant) no_lowering("a parameter is not known until run time");
  return value.constant->bytes();
}

}  // namespace

std::uint32_t Value::dimension(std::size_t axis) const {
  if (axis >= rank()) malformed("a tensor of shape {} has too few dimensions", to_string(shape()));
  return shape()[axis];
}

const Value& Value::of_rank(std::size_t wanted) const {
  if (rank() != wanted) malformed("a tensor of shape {} must have rank {}", to_string(shape()), wanted);
  return *this;
}

Value Value::as(Dimensions new_shape) const {
  Value reshaped = *this;
  reshaped.type.dimensions = std::move(new_shape);
  if (reshaped.elements() != elements()) {
    malformed("shape {} cannot become {}", to_string(shape()), to_string(reshaped.shape()));
  }
  check_size(reshaped.type);
  if (type.channels && reshaped.shape() != shape()) no_lowering("per-channel weights cannot be reshaped");
  return reshaped;
}

std::vector<double> Value::numbers() const {
  const std::span<const std::byte> bytes = known_bytes(*this);
  return cpu::Tensor{type, {bytes.begin(), bytes.end()}}.numbers();
}

Integers Value::integers() const {
  if (code() != kI32) malformed("a parameter is {}, but must hold integers", to_string(type));
  if (constant && elements() > kMaxListLength) {
    too_large("a list of sizes or axes has {} numbers; the limit is {}", elements(), kMaxListLength);
  }
  Integers values(known_bytes(*this).size() / sizeof(std::int32_t));
  std::ranges::copy(known_bytes(*this), reinterpret_cast<std::byte*>(values.data()));
  return values;
}

double Value::number() const { return as({}).numbers().front(); }

Value constant_of(OperandType type, std::span<const double> numbers) {
  cpu::Tensor tensor = cpu::Tensor::from_numbers(std::move(type), numbers);
  return {std::move(tensor.type), Constant::of(std::move(tensor.bytes))};
}

Value integers_constant(Dimensions shape, Integers values) {
  return {{kI32, std::move(shape)}, Constant::of(std::move(values))};
}

Value scalar_like(const Value& like, double real) {
  if (!like.is_quant8()) return constant_of({like.code()}, {{real}});
  const std::int32_t middle = like.code() == kQU ? 128 : 0;
  if (real == 0)
    return constant_of({like.code(), {}, like.type.scale, middle}, {{static_cast<double>(middle)}});
  return constant_of({like.code(), {}, static_cast<float>(std::abs(real)), middle},
                     {{middle + std::copysign(1.0, real)}});
}

Dimensions carried_shape(const Dimensions& shape) {
  if (shape.empty()) return {1};
  if (shape.size() <= kCarriedRank) return shape;
  Dimensions merged(shape.end() - kCarriedRank, shape.end());
  merged.front() = extent(shape, 0, shape.size() - kCarriedRank + 1);
  return merged;
}

std::uint32_t extent(const Dimensions& shape, std::size_t first, std::size_t last) {
  std::uint32_t product = 1;
  for (std::size_t axis = first; axis < last; ++axis) product *= shape[axis];
  return product;
}

std::size_t axis_in(std::size_t rank, std::int64_t axis) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) malformed("axis {} does not exist in a tensor of rank {}", axis, rank);
  return axis < 0 ? axis + count : axis;
}

void check_size(const OperandType& type) {
  if (type.rank() > kMaxRank) too_large("a tensor has rank {}; the limit is {}", type.rank(), kMaxRank);
  // An empty tensor's other dimensions count too, so that no partial product can overflow.
  double bytes = static_cast<double>(type.element_bytes());
  for (const std::uint32_t size : type.dimensions) bytes *= std::max(size, 1U);
  if (bytes >= kMaxTensorBytes) {
    too_large("a tensor of {} reaches the limit of {} GiB", to_string(type), kMaxTensorBytes >> 30);
  }
}

std::uint32_t to_size(std::int64_t size) {
  if (size < 0 || size > std::numeric_limits<std::int32_t>::max()) malformed("a dimension would be {}", size);
  return static_cast<std::uint32_t>(size);
}

Dimensions to_shape(std::span<const std::int32_t> sizes) {
  if (sizes.size() > kMaxRank)
    too_large("a shape has {} dimensions; the limit is {}", sizes.size(), kMaxRank);
  Dimensions shape(sizes.size());
  std::ranges::transform(sizes, shape.begin(), to_size);
  return shape;
}

}  // namespace nnemu::tflite
