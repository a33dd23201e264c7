#include "emulator/models/lowering/constants.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "emulator/models/graph/errors.h"
#include "emulator/models/lowering/sparse.h"

namespace nnemu::source {
namespace {

using SharedBytes = std::shared_ptr<const Constant>;

OperandCode carrier_code(ElementType type, Target target) {
  switch (type) {
    using enum ElementType;
    case kFloat32:
      return kF32;
    case kFloat16:
      return kF16;
    case kFloat64:
      return OperandCode::kTensorFloat64;
    case kInt4:
    case kInt8:
      return kQS;
    case kUint4:
    case kUint8:
      return kQU;
    case kInt16:
      return kS16;
    case kUint16:
      return OperandCode::kTensorUint16;
    case kInt32:
    case kResource:  // A handle holds the number of its variable.
      return kI32;
    case kUint32:
      return OperandCode::kTensorUint32;
    case kInt64:
      return target == Target::kNnapi ? kI32 : kI64;
    // No operation computes on uint64, so any type of eight bytes can carry it.
    case kUint64:
    case kComplex64:
      return kComplex;
    case kBool:
      return kB8;
    default:
      return kOpaque;
  }
}

// A mapped file promises no alignment.
template <class T>
T unaligned_element(std::span<const std::byte> bytes, std::size_t at) {
  T value{};
  std::memcpy(&value, &bytes[at * sizeof(T)], sizeof(T));
  return value;
}

template <class T, class Element>
SharedBytes generated(std::size_t count, Budget& budget, const Element& element) {
  budget.allocate(count * sizeof(T));
  std::vector<T> values(count);
  for (std::size_t at = 0; at < count; ++at) values[at] = static_cast<T>(element(at));
  return Constant::of(std::move(values));
}

std::size_t stored_size(const Tensor& tensor) { return (tensor.elements() * bits_of(tensor.type) + 7) / 8; }

// Returns the dense elements, each of a whole number of bytes.
SharedBytes dense_elements(const Tensor& tensor, Budget& budget) {
  const std::size_t bits = bits_of(tensor.type);
  SharedBytes data = tensor.data;
  const std::span<const std::byte> stored = data->bytes();
  if (bits == 4) {
    const int sign_bit = tensor.type == ElementType::kInt4 ? 8 : 0;
    const std::size_t count = tensor.sparsity ? 2 * stored.size() : tensor.elements();
    data = generated<std::int8_t>(count, budget, [&](std::size_t at) {
      const int half = std::to_integer<int>(stored[at / 2] >> (at % 2 * 4)) & 15;
      // This extends the sign of an int4, and leaves a uint4 as it is.
      return (half ^ sign_bit) - sign_bit;
    });
  }
  const std::size_t width = std::max<std::size_t>(bits / 8, 1);
  if (tensor.sparsity) return densify(*tensor.sparsity, tensor.shape, width, data->bytes(), budget);
  const std::size_t needed = tensor.elements() * width;
  return data->bytes().size() == needed ? data : Constant::view_of(data->bytes().first(needed), data);
}

// Carries int64 as int32 if every number fits.
Value narrowed(Value wide, Budget& budget) {
  const auto element = [&](std::size_t at) {
    return unaligned_element<std::int64_t>(wide.constant->bytes(), at);
  };
  for (std::size_t at = 0; at < wide.elements(); ++at) {
    if (!std::in_range<std::int32_t>(element(at))) return wide;
  }
  wide.constant = generated<std::int32_t>(wide.elements(), budget, element);
  wide.type.code = kI32;
  return wide;
}

Value widened_bfloat16(Value halves, Budget& budget) {
  halves.constant = generated<std::uint32_t>(halves.elements(), budget, [&](std::size_t at) {
    return std::uint32_t{unaligned_element<std::uint16_t>(halves.constant->bytes(), at)} << 16;
  });
  halves.type.code = kF32;
  return halves;
}

// Says which of a tensor's several scales applies to each element.
class ScaleLayout {
 public:
  explicit ScaleLayout(const Tensor& tensor)
      : axis_(tensor.rank() == 1 ? 0 : axis_in(tensor.rank(), tensor.quantization.axis)),
        length_(tensor.shape[axis_]),
        inner_(extent(tensor.shape, axis_ + 1, tensor.rank())),
        block_(tensor.quantization.block_size),
        blocks_(block_ == 0 ? 0 : (length_ + block_ - 1) / block_) {
    const std::size_t needed = block_ == 0 ? length_ : extent(tensor.shape, 0, axis_) * blocks_ * inner_;
    if (tensor.quantization.scales.size() == needed) return;
    invalid("there are {} scales for dimension {} of shape {}", tensor.quantization.scales.size(), axis_,
            to_string(tensor.shape));
  }

  std::uint32_t axis() const { return static_cast<std::uint32_t>(axis_); }

  std::size_t scale_of(std::size_t element) const {
    const std::size_t along = element / inner_ % length_;
    if (block_ == 0) return along;
    return (element / inner_ / length_ * blocks_ + along / block_) * inner_ + element % inner_;
  }

 private:
  std::size_t axis_;
  std::size_t length_;
  std::size_t inner_;
  std::size_t block_;
  std::size_t blocks_;
};

// Unpacks weights whose quantisation carrier_type() cannot describe. Symmetric per-channel int8 stays
// quantised, and all others become float32. `integers` has the tensor's stored numbers, with a scale of 1.
Value with_own_quantization(const Tensor& tensor, Value integers, Budget& budget) {
  const Quantization& quantization = tensor.quantization;
  std::optional<ScaleLayout> layout;
  if (quantization.scales.size() > 1) layout.emplace(tensor);
  const bool is_symmetric =
      std::ranges::count(quantization.zero_points, 0) == std::ssize(quantization.zero_points);
  const bool is_positive = std::ranges::none_of(quantization.scales, [](float scale) { return scale < 0; });
  if (quantization.is_per_channel() && integers.code() == kQS && is_symmetric && is_positive) {
    budget.allocate(quantization.scales.size() * sizeof(float));
    ChannelScales channels{layout->axis(), quantization.scales};
    std::ranges::transform(channels.scales, channels.scales.begin(), usable_scale);
    integers.type = {kPerChannel, tensor.shape, 0, 0,
                     std::make_shared<const ChannelScales>(std::move(channels))};
    return integers;
  }
  const std::span<const std::byte> bytes = integers.constant->bytes();
  const OperandCode code = integers.code();
  integers.type = {kF32, tensor.shape};
  check_size(integers.type);
  integers.constant = generated<float>(tensor.elements(), budget, [&](std::size_t at) {
    const double stored = code == kQS   ? unaligned_element<std::int8_t>(bytes, at)
                          : code == kQU ? unaligned_element<std::uint8_t>(bytes, at)
                                        : unaligned_element<std::int16_t>(bytes, at);
    const std::size_t which = layout ? layout->scale_of(at) : 0;
    const float scale = quantization.scales[which];
    return std::isfinite(scale) ? scale * (stored - static_cast<double>(quantization.zero_point(which))) : 0;
  });
  return integers;
}

Value unpack_stored(const Tensor& tensor, Target target, Budget& budget) {
  check_stored_size(tensor);
  Value value{.type = carrier_type(tensor, Target::kInternal).with_dimensions(tensor.shape),
              .name = tensor.name};
  const OperandType plain = carrier_type(tensor.type, {}, Target::kInternal).with_dimensions(tensor.shape);
  const bool is_bfloat16 = tensor.type == ElementType::kBfloat16;
  if (!tensor.data || (plain.code == kOpaque && !is_bfloat16) || tensor.quantization.is_custom) return value;

  value.constant = dense_elements(tensor, budget);
  if (is_bfloat16) return widened_bfloat16(std::move(value), budget);
  if (value.code() == kOpaque) {
    value.type = plain;
    return with_own_quantization(tensor, std::move(value), budget);
  }
  // An int32 constant with a scale is a bias, so it keeps that scale.
  if (value.code() == kI32 && tensor.quantization.scales.size() == 1) {
    value.type.scale = tensor.quantization.scale() == 0 ? 1 : usable_scale(tensor.quantization.scale());
  }
  return value.code() == kI64 && target == Target::kNnapi ? narrowed(std::move(value), budget) : value;
}

}  // namespace

float usable_scale(float scale) {
  constexpr float kMinScale = 1e-20F;
  return std::isfinite(scale) ? std::max(scale, kMinScale) : kMinScale;
}

OperandType carrier_type(ElementType type, const Quantization& quantization, Target target) {
  const OperandCode code = carrier_code(type, target);
  if (!is_quantized(code)) return {code};
  if (quantization.scales.size() > 1 || quantization.is_custom || quantization.scale() < 0) return {kOpaque};
  if (quantization.scale() == 0) return {code, {}, 1};
  const std::int64_t zero_point = quantization.zero_point();
  const bool fits = code == kQU   ? std::in_range<std::uint8_t>(zero_point)
                    : code == kQS ? std::in_range<std::int8_t>(zero_point)
                                  : zero_point == 0;
  // No operand type describes int16 with a zero point, so it is carried as plain integers.
  if (!fits)
    return {code == kS16 && std::in_range<std::int16_t>(zero_point) ? OperandCode::kTensorInt16 : kOpaque};
  return {code, {}, usable_scale(quantization.scale()), static_cast<std::int32_t>(zero_point)};
}

OperandType carrier_type(const Tensor& tensor, Target target) {
  return carrier_type(tensor.type, tensor.quantization, target);
}

void check_stored_size(const Tensor& tensor) {
  const bool has_fixed_size = tensor.type != ElementType::kString && tensor.type != ElementType::kOther;
  if (!tensor.data || tensor.sparsity || !has_fixed_size ||
      tensor.data->bytes().size() >= stored_size(tensor))
    return;
  invalid("{} {} needs {} bytes, but its buffer has {}", name_of(tensor.type), to_string(tensor.shape),
          stored_size(tensor), tensor.data->bytes().size());
}

Value unpack_constant(const Tensor& tensor, Target target, Budget& budget) {
  if (tensor.is_stored() && tensor.elements() != 0) return unpack_stored(tensor, target, budget);
  Value value{.type = carrier_type(tensor, Target::kInternal).with_dimensions(tensor.shape),
              .constant = tensor.elements() == 0 ? Constant::copy_of({}) : tensor.folded,
              .name = tensor.name};
  const bool narrows = value.constant && value.code() == kI64 && target == Target::kNnapi;
  return narrows ? narrowed(std::move(value), budget) : value;
}

ConstantStore::ConstantStore(const Graph& graph, Target target, SharedGraph owner)
    : graph_(graph), owner_(std::move(owner)), target_(target), budget_(graph.file_bytes) {}

const Value& ConstantStore::value_of(const Tensor& tensor) {
  if (const auto found = values_.find(&tensor); found != values_.end()) return found->second;
  return values_.emplace(&tensor, unpack_constant(tensor, target_, budget_)).first->second;
}

}  // namespace nnemu::source
