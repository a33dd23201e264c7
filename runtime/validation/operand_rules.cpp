#include "runtime/validation/operand_rules.h"

#include <algorithm>

namespace nnemu {
namespace {

Status attach_extension(OperandType& type, const ExtensionRegistry* extensions) {
  const auto code = static_cast<std::uint32_t>(type.code);
  const Extension* extension = extensions != nullptr ? extensions->find(extension_prefix(code)) : nullptr;
  if (extension == nullptr)
    return bad_data("type {:#x} belongs to no extension that a driver declares", code);
  // The low 16 bits of the code identify the type within its extension.
  const auto within = static_cast<std::uint16_t>(code);
  const auto found = std::ranges::find(extension->operand_types, within, &Extension::Type::code);
  if (found == extension->operand_types.end()) {
    return bad_data("extension '{}' has no operand type {}", extension->name, within);
  }
  type.extension = std::make_shared<const ExtensionOperand>(
      ExtensionOperand{found->is_tensor, found->element_bytes,
                       type.extension ? type.extension->data : std::vector<std::byte>()});
  return {};
}

Status check_quantized(const OperandType& type, std::int32_t lowest, std::int32_t highest) {
  if (!(type.scale > 0))
    return bad_data("its scale is {}; {} needs one above 0", type.scale, name_of(type.code));
  if (type.zero_point >= lowest && type.zero_point <= highest) return {};
  return bad_data("its zero point is {}; {} needs {}", type.zero_point, name_of(type.code),
                  lowest == highest ? "0" : fmt::format("one from {} to {}", lowest, highest));
}

Status check_quantization(const OperandType& type) {
  switch (type.code) {
    case OperandCode::kTensorQuant8Asymm:
      return check_quantized(type, 0, 255);
    case OperandCode::kTensorQuant8AsymmSigned:
      return check_quantized(type, -128, 127);
    case OperandCode::kTensorQuant16Asymm:
      return check_quantized(type, 0, 65535);
    case OperandCode::kTensorQuant8Symm:
    case OperandCode::kTensorQuant16Symm:
      return check_quantized(type, 0, 0);
    case OperandCode::kTensorInt32:  // An int32 tensor is checked when the model is finished.
    case OperandCode::kOemScalar:
    case OperandCode::kTensorOemByte:
      return {};
    default:
      if (type.scale == 0 && type.zero_point == 0) return {};
      return bad_data("it has scale {} and zero point {}; for {} both must be 0", type.scale, type.zero_point,
                      element_name(type.code));
  }
}

Status check_shape(const OperandType& type) {
  if (type.dimensions.empty()) return {};
  if (!type.is_tensor()) {
    return bad_data("it has shape {}; a scalar must have no dimensions", to_string(type.dimensions));
  }
  std::uint64_t bytes = type.element_bytes();
  for (const std::uint32_t dimension : type.dimensions) {
    bytes *= std::max(dimension, 1U);
    if (bytes > kMaxOperandBytes) return bad_data("it is {}; it must be smaller than 4 GiB", to_string(type));
  }
  return {};
}

}  // namespace

Status validate_operand_type(OperandType& type, const ExtensionRegistry* extensions) {
  if (is_extension(type.code)) {
    NNEMU_TRY(attach_extension(type, extensions));
  } else if (std::ranges::find(all_operand_codes(), type.code, &Named<OperandCode>::value) ==
             all_operand_codes().end()) {
    return bad_data("{} is not an operand type", static_cast<std::int32_t>(type.code));
  } else if (type.extension) {
    return bad_data("it is {}; only an extension type takes extension data", name_of(type.code));
  }
  NNEMU_TRY(check_shape(type));
  NNEMU_TRY(check_quantization(type));
  return type.channels ? check_channel_scales(type, *type.channels) : Status();
}

Status check_channel_scales(const OperandType& type, const ChannelScales& channels) {
  if (type.code != OperandCode::kTensorQuant8SymmPerChannel) {
    return bad_data("it is {}; only quant8_symm_per_channel takes channel scales", element_name(type.code));
  }
  if (channels.dimension >= type.rank()) {
    return bad_data("its channel dimension is {}; it must be below the rank, {}", channels.dimension,
                    type.rank());
  }
  const std::uint32_t count = type.dimensions[channels.dimension];
  if (count == 0) return bad_data("the size of its channel dimension, {}, must be known", channels.dimension);
  if (channels.scales.size() != count) {
    return bad_data("it has {} channel scales; it must have one for each of its {} channels",
                    channels.scales.size(), count);
  }
  for (std::size_t channel = 0; channel < count; ++channel) {
    const float scale = channels.scales[channel];
    if (!(scale > 0)) return bad_data("the scale of channel {} is {}; it must be above 0", channel, scale);
  }
  return {};
}

Status check_value_length(const OperandType& type, std::size_t length) {
  if (type.is_tensor() && type.dimensions.empty())
    return bad_data(
        "it is a tensor with no dimensions, which means unknown rank; a constant must have a known shape");
  if (!type.has_known_size())
    return bad_data("it is {}; a constant must have a known shape", to_string(type));
  if (length == 0) return bad_data("its value is empty");
  if (length == type.bytes()) return {};
  return bad_data("its value has {} bytes; {} must have {}", length, to_string(type), type.bytes());
}

Status check_finished_operand(const Operand& operand) {
  const OperandType& type = operand.type;
  if (type.code == OperandCode::kTensorInt32 && (!(type.scale >= 0) || type.zero_point != 0)) {
    return bad_data(
        "it has scale {} and zero point {}; TENSOR_INT32 needs a scale of 0 or more and zero point 0",
        type.scale, type.zero_point);
  }
  if (type.code == OperandCode::kTensorQuant8SymmPerChannel && !type.channels) {
    return bad_data("it is quantised per channel, but was given no channel scales");
  }
  const bool refers_to_model = operand.lifetime == Lifetime::kModel;
  if (refers_to_model == (type.code == OperandCode::kModel)) return {};
  return refers_to_model ? bad_data("it is {}; to refer to a model it must be of type MODEL", to_string(type))
                         : bad_data("it is of type MODEL, but refers to no model");
}

}  // namespace nnemu
