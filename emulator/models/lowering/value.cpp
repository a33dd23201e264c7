#include "emulator/models/lowering/value.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu_ref/tensor.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/errors.h"

namespace nnemu::source {
namespace {

std::span<const std::byte> known_bytes(const Value& value) {
  if (!value.constant) throw NeedsRunTimeValues();
  return value.constant->bytes();
}

// Per-channel weights can be reshaped as long as their channels remain one axis.
std::shared_ptr<const ChannelScales> moved_channels(const OperandType& type, const Dimensions& shape) {
  const std::uint32_t old_axis = type.channels->dimension;
  for (std::uint32_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == type.dimensions[old_axis] &&
        extent(shape, 0, axis) == extent(type.dimensions, 0, old_axis)) {
      return std::make_shared<const ChannelScales>(ChannelScales{axis, type.channels->scales});
    }
  }
  unsupported("per-channel weights cannot be reshaped across their channels");
}

}  // namespace

std::uint32_t Value::dimension(std::size_t axis) const {
  if (axis >= rank()) invalid("a tensor of shape {} has too few dimensions", to_string(shape()));
  return shape()[axis];
}

const Value& Value::of_rank(std::size_t wanted) const {
  if (rank() != wanted) invalid("a tensor of shape {} must have rank {}", to_string(shape()), wanted);
  return *this;
}

Value Value::as(Dimensions new_shape) const {
  Value reshaped = *this;
  reshaped.type.dimensions = std::move(new_shape);
  if (reshaped.elements() != elements()) {
    invalid("shape {} cannot become {}", to_string(shape()), to_string(reshaped.shape()));
  }
  check_size(reshaped.type);
  if (type.channels && reshaped.shape() != shape())
    reshaped.type.channels = moved_channels(type, reshaped.shape());
  return reshaped;
}

std::vector<double> Value::numbers() const {
  const std::span<const std::byte> bytes = known_bytes(*this);
  if (code() == kOpaque) unsupported("a parameter has a type that nnemu cannot read");
  if (bytes.empty()) return {};
  return cpu::Tensor{type, {bytes.begin(), bytes.end()}}.numbers();
}

Integers Value::integers() const {
  if (!is_plain_integer(code()) && !is_quantized(code())) {
    invalid("a parameter is {}, but must hold integers", to_string(type));
  }
  if (constant && elements() > kMaxListLength) {
    too_large("a list of sizes or axes has {} numbers; the limit is {}", elements(), kMaxListLength);
  }
  using Limits = std::numeric_limits<std::int32_t>;
  Integers values;
  for (const double stored : numbers()) {
    values.push_back(static_cast<std::int32_t>(std::clamp<double>(stored, Limits::min(), Limits::max())));
  }
  return values;
}

double Value::number() const { return as({}).numbers().front(); }

bool is_plain_integer(OperandCode code) {
  return code == kI32 || (is_internal(code) && !nnemu::is_float(code));
}

Value constant_of(OperandType type, std::span<const double> numbers) {
  cpu::Tensor tensor = cpu::Tensor::from_numbers(std::move(type), numbers);
  return {std::move(tensor.type), Constant::of(std::move(tensor.bytes))};
}

Value integers_constant(Dimensions shape, Integers values) {
  return {{kI32, std::move(shape)}, Constant::of(std::move(values))};
}

Value scalar_like(const Value& like, double real) {
  if (!like.is_quant8()) return constant_of({like.code() == kS16 ? kF32 : like.code()}, {{real}});
  const std::int32_t middle = like.code() == kQU ? 128 : 0;
  if (real == 0)
    return constant_of({like.code(), {}, like.type.scale, middle}, {{static_cast<double>(middle)}});
  // The scale is the number's magnitude, so it is stored exactly, as one above or below the zero point.
  return constant_of({like.code(), {}, static_cast<float>(std::abs(real)), middle},
                     {{middle + std::copysign(1.0, real)}});
}

Dimensions carried_shape(const Dimensions& shape) {
  if (shape.empty() || std::ranges::count(shape, 0U) > 0) return {1};
  if (shape.size() <= kCarriedRank) return shape;
  Dimensions merged(shape.end() - kCarriedRank, shape.end());
  merged.front() = extent(shape, 0, shape.size() - kCarriedRank + 1);
  return merged;
}

}  // namespace nnemu::source
