#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/names.h"

namespace nnemu {

// The values match the C API, except for the internal types. Codes from 65536 up belong to extensions.
enum class OperandCode : std::int32_t {
  kFloat32 = 0,
  kInt32 = 1,
  kUint32 = 2,
  kTensorFloat32 = 3,
  kTensorInt32 = 4,
  kTensorQuant8Asymm = 5,
  kBool = 6,
  kTensorQuant16Symm = 7,
  kTensorFloat16 = 8,
  kTensorBool8 = 9,
  kFloat16 = 10,
  kTensorQuant8SymmPerChannel = 11,
  kTensorQuant16Asymm = 12,
  kTensorQuant8Symm = 13,
  kTensorQuant8AsymmSigned = 14,
  kModel = 15,
  // The internal types hold plain numbers, with no scale. Model files have them, but NNAPI does not.
  kTensorInt64 = 16,
  kTensorFloat64 = 17,
  kTensorInt8 = 18,
  kTensorUint8 = 19,
  kTensorInt16 = 20,
  kTensorUint16 = 21,
  kTensorUint32 = 22,
  kTensorUint64 = 23,
  kOemScalar = 10000,
  kTensorOemByte = 10001,
};

// Returns NNAPI's types, which are those that a scenario may name, such as "TENSOR_FLOAT32".
Names<OperandCode> names_of(OperandCode);
// NNAPI's types, followed by the internal ones.
Names<OperandCode> all_operand_codes();
// Unlike names_of, this also knows the internal types.
std::string_view name_of(OperandCode code);

// Returns the name that scenarios and reports use for an element type, such as "float32" or "quant8_asymm".
std::string_view element_name(OperandCode code);
// Returns NNAPI's tensor type with that element name or full name, ignoring letter case.
std::optional<OperandCode> find_tensor_code(std::string_view name);

constexpr bool is_extension(OperandCode code) { return static_cast<std::uint32_t>(code) >= 65536; }
constexpr bool is_internal(OperandCode code) {
  return code >= OperandCode::kTensorInt64 && code <= OperandCode::kTensorUint64;
}
bool is_quantized(OperandCode code);
// is_float32() and is_float() accept both tensor and scalar types.
constexpr bool is_float32(OperandCode code) {
  return code == OperandCode::kTensorFloat32 || code == OperandCode::kFloat32;
}
constexpr bool is_float(OperandCode code) {
  return is_float32(code) || code == OperandCode::kTensorFloat16 || code == OperandCode::kFloat16 ||
         code == OperandCode::kTensorFloat64;
}

// A shape. In a model, an empty list means an unknown rank and 0 means an unknown dimension. At run time, a
// dimension of 0 means that the tensor is empty.
using Dimensions = std::vector<std::uint32_t>;

// The scales of a tensor that is quantised per channel. There is one for each index along the axis
// `dimension`.
struct ChannelScales {
  std::uint32_t dimension = 0;
  std::vector<float> scales;
  bool operator==(const ChannelScales&) const = default;
};

// The driver's declaration of an extension type, and the data that the application attached to the operand.
struct ExtensionOperand {
  bool is_tensor = false;
  std::uint32_t element_bytes = 0;
  std::vector<std::byte> data;
  bool operator==(const ExtensionOperand&) const = default;
};

struct OperandType {
  OperandCode code = OperandCode::kTensorFloat32;
  Dimensions dimensions;
  float scale = 0;
  std::int32_t zero_point = 0;
  std::shared_ptr<const ChannelScales> channels;
  std::shared_ptr<const ExtensionOperand> extension;

  bool is_tensor() const;
  std::size_t rank() const { return dimensions.size(); }
  std::size_t element_bytes() const;
  // Returns the product of the dimensions, which is 1 for a scalar. It saturates on overflow.
  std::size_t elements() const;
  // Returns 0 for a tensor of unknown size. It saturates on overflow.
  std::size_t bytes() const;
  // Returns false for a tensor whose rank or any dimension is unknown.
  bool has_known_size() const;
  // Returns true if the types are equal apart from their dimensions.
  bool same_elements(const OperandType& other) const;

  OperandType with_dimensions(Dimensions shape) const {
    return {code, std::move(shape), scale, zero_point, channels, extension};
  }
};

// NNAPI counts an operand's bytes in 32 bits.
inline constexpr std::size_t kMaxOperandBytes = 0xffffffff;

// Combines two partly known shapes. Returns nothing if they disagree on the rank or on a known dimension.
std::optional<Dimensions> merge_dimensions(const Dimensions& a, const Dimensions& b);

std::string to_string(const Dimensions& dimensions);  // For example, "[1, 224, 224, 3]".
std::string to_string(const OperandType& type);       // For example, "float32 [1, 4]".

}  // namespace nnemu
