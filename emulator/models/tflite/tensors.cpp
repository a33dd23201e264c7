#include "emulator/models/tflite/tensors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "emulator/models/tflite/sparse.h"

namespace nnemu::tflite {
namespace {

using SharedBytes = std::shared_ptr<const Constant>;

// NNAPI refuses a scale of 0, which converters give to a channel whose weights are all zero.
constexpr float kLeastScale = 1e-20F;

OperandCode carrier_of(fb::Element element) {
  switch (element) {
    using enum fb::Element;
    case FLOAT32:
      return kF32;
    case FLOAT16:
      return kF16;
    case INT32:
    case INT64:
    case RESOURCE:  // The number of a variable.
      return kI32;
    case BOOL:
      return kB8;
    case UINT8:
      return kQU;
    case INT8:
    case INT4:
      return kQS;
    case INT16:
      return kS16;
    default:
      return kOpaque;
  }
}

const fb::Quantization& quantization_of(const fb::Tensor& tensor) {
  return tensor.quantization() ? *tensor.quantization()
                               : *static_cast<const fb::Quantization*>(empty_table());
}

float checked_scale(float scale) {
  if (!std::isfinite(scale) || scale < 0) malformed("a quantisation scale is {}", scale);
  return std::max(scale, kLeastScale);
}

// The verifier promises only 4-byte alignment, even for 8-byte elements.
std::int64_t unaligned_int64(const void* first, std::size_t index) {
  std::int64_t value = 0;
  std::memcpy(&value, static_cast<const std::byte*>(first) + index * sizeof(value), sizeof(value));
  return value;
}

std::int64_t zero_point_of(const fb::Quantization& quantization, std::size_t channel) {
  const auto* zero_points = quantization.zero_point();
  return channel < size_of(zero_points) ? unaligned_int64(zero_points->Data(), channel) : 0;
}

// Weights with a scale for each channel. They are opaque unless they are signed and symmetric.
OperandType per_channel_type(const fb::Tensor& tensor, const Dimensions& shape, Budget& budget) {
  const fb::Quantization& quantization = quantization_of(tensor);
  const std::span<const float> scales = span_of(quantization.scale());
  const std::size_t axis = shape.size() == 1 ? 0 : axis_in(shape.size(), quantization.dimension());
  if (shape[axis] != scales.size()) {
    malformed("there are {} scales for dimension {} of shape {}", scales.size(), axis, to_string(shape));
  }
  budget.allocate(scales.size_bytes());
  ChannelScales channels{static_cast<std::uint32_t>(axis)};
  for (std::size_t channel = 0; channel < scales.size(); ++channel) {
    if (zero_point_of(quantization, channel) != 0) return {kOpaque};
    channels.scales.push_back(checked_scale(scales[channel]));
  }
  return {kPerChannel, shape, 0, 0, std::make_shared<const ChannelScales>(std::move(channels))};
}

OperandType constant_type(const fb::Tensor& tensor, Budget& budget) {
  const fb::Quantization& quantization = quantization_of(tensor);
  const std::size_t scales = size_of(quantization.scale());
  OperandType type = declared_type_of(tensor);
  if (carrier_of(tensor.element()) == kQS && scales > 1 && quantization.custom_scheme() == 0) {
    return per_channel_type(tensor, type.dimensions, budget);
  }
  if (type.code == kI32 && scales == 1) type.scale = first_quantization_of(tensor).scale;  // A bias.
  return type;
}

SharedBytes widen_int4(std::span<const std::byte> packed, std::size_t count, Budget& budget) {
  budget.allocate(count);
  std::vector<std::int8_t> values(count);
  for (std::size_t at = 0; at < count; ++at) {
    const int half = std::to_integer<int>(packed[at / 2] >> (at % 2 * 4)) & 15;
    values[at] = static_cast<std::int8_t>(half < 8 ? half : half - 16);
  }
  return Constant::of(std::move(values));
}

// Null if a value does not fit.
SharedBytes narrow_int64(std::span<const std::byte> wide, std::size_t count, Budget& budget) {
  budget.allocate(count * sizeof(std::int32_t));
  Integers values(count);
  for (std::size_t at = 0; at < count; ++at) {
    const std::int64_t value = unaligned_int64(wide.data(), at);
    if (!std::in_range<std::int32_t>(value)) return nullptr;
    values[at] = static_cast<std::int32_t>(value);
  }
  return Constant::of(std::move(values));
}

// Null if NNAPI has no type for the values.
SharedBytes unpack(const fb::Tensor& tensor, const OperandType& type, SharedBytes stored, Budget& budget) {
  const bool is_int4 = tensor.element() == fb::Element::INT4;
  const bool is_int64 = tensor.element() == fb::Element::INT64;
  const std::size_t width = is_int64 ? sizeof(std::int64_t) : type.element_bytes();
  if (type.code == kOpaque || (is_int4 && tensor.sparsity())) return nullptr;
  if (tensor.sparsity())
    stored = densify(*tensor.sparsity(), type.dimensions, width, stored->bytes(), budget);

  const std::size_t count = type.elements();
  const std::size_t needed = is_int4 ? (count + 1) / 2 : count * width;
  const std::span<const std::byte> bytes = stored->bytes();
  if (bytes.size() < needed) {
    malformed("{} needs {} bytes, but its buffer has {}", to_string(type), needed, bytes.size());
  }
  if (is_int4) return widen_int4(bytes, count, budget);
  if (is_int64) return narrow_int64(bytes, count, budget);
  return bytes.size() == needed ? stored : Constant::view_of(bytes.first(needed), stored);
}

}  // namespace

Quantization first_quantization_of(const fb::Tensor& tensor) {
  const fb::Quantization& quantization = quantization_of(tensor);
  const std::span<const float> scales = span_of(quantization.scale());
  if (scales.empty() || scales[0] == 0) return {};
  const std::int64_t zero_point = zero_point_of(quantization, 0);
  if (!std::in_range<std::int32_t>(zero_point)) malformed("a zero point is {}", zero_point);
  return {checked_scale(scales[0]), static_cast<std::int32_t>(zero_point)};
}

OperandType element_type_of(const fb::Tensor& tensor) {
  const OperandCode code = carrier_of(tensor.element());
  if (!is_quantized(code)) return {code};
  const fb::Quantization& quantization = quantization_of(tensor);
  if (size_of(quantization.scale()) > 1 || quantization.custom_scheme() != 0) return {kOpaque};
  const auto [scale, zero_point] = first_quantization_of(tensor);
  if (code == kS16 && zero_point != 0) return {kOpaque};
  if (code == kQU ? !std::in_range<std::uint8_t>(zero_point) : !std::in_range<std::int8_t>(zero_point)) {
    malformed("a zero point of {} does not fit {}", zero_point, fb::EnumNameElement(tensor.element()));
  }
  return {code, {}, scale, zero_point};
}

OperandType declared_type_of(const fb::Tensor& tensor) {
  OperandType type = element_type_of(tensor).with_dimensions(to_shape(span_of(tensor.shape())));
  check_size(type);
  return type;
}

std::optional<Value> constant_in(const File& file, const fb::Tensor& tensor, Budget& budget) {
  SharedBytes stored = file.data_of(tensor);
  if (!stored && !tensor.sparsity() && declared_type_of(tensor).elements() != 0) return std::nullopt;
  if (!stored) stored = Constant::copy_of({});

  Value value{.type = constant_type(tensor, budget), .name = text_of(tensor.name())};
  value.constant = unpack(tensor, value.type, stored, budget);
  if (!value.constant) {
    value.type = {kOpaque, {to_size(static_cast<std::int64_t>(stored->bytes().size()))}};
    value.constant = stored;
  }
  return value;
}

}  // namespace nnemu::tflite
