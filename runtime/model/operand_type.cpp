#include "runtime/model/operand_type.h"

#include <algorithm>
#include <array>
#include <limits>

namespace nnemu {
namespace {

struct OperandFacts {
  OperandCode code;
  std::string_view name;
  std::string_view element_name;
  std::size_t element_bytes;
  bool is_tensor;
};

// The rows up to kModel must be in the order of their codes, because facts_of() indexes them by code. The
// internal types must come last, because names_of() drops them from the end.
constexpr OperandFacts kOperandFacts[] = {
    {OperandCode::kFloat32, "FLOAT32", "float32", 4, false},
    {OperandCode::kInt32, "INT32", "int32", 4, false},
    {OperandCode::kUint32, "UINT32", "uint32", 4, false},
    {OperandCode::kTensorFloat32, "TENSOR_FLOAT32", "float32", 4, true},
    {OperandCode::kTensorInt32, "TENSOR_INT32", "int32", 4, true},
    {OperandCode::kTensorQuant8Asymm, "TENSOR_QUANT8_ASYMM", "quant8_asymm", 1, true},
    {OperandCode::kBool, "BOOL", "bool", 1, false},
    {OperandCode::kTensorQuant16Symm, "TENSOR_QUANT16_SYMM", "quant16_symm", 2, true},
    {OperandCode::kTensorFloat16, "TENSOR_FLOAT16", "float16", 2, true},
    {OperandCode::kTensorBool8, "TENSOR_BOOL8", "bool", 1, true},
    {OperandCode::kFloat16, "FLOAT16", "float16", 2, false},
    {OperandCode::kTensorQuant8SymmPerChannel, "TENSOR_QUANT8_SYMM_PER_CHANNEL", "quant8_symm_per_channel", 1,
     true},
    {OperandCode::kTensorQuant16Asymm, "TENSOR_QUANT16_ASYMM", "quant16_asymm", 2, true},
    {OperandCode::kTensorQuant8Symm, "TENSOR_QUANT8_SYMM", "quant8_symm", 1, true},
    {OperandCode::kTensorQuant8AsymmSigned, "TENSOR_QUANT8_ASYMM_SIGNED", "quant8_asymm_signed", 1, true},
    {OperandCode::kModel, "MODEL", "model", 0, false},
    {OperandCode::kOemScalar, "OEM_SCALAR", "oem", 0, false},
    {OperandCode::kTensorOemByte, "TENSOR_OEM_BYTE", "oem", 1, true},
    {OperandCode::kTensorInt64, "TENSOR_INT64", "int64", 8, true},
    {OperandCode::kTensorFloat64, "TENSOR_FLOAT64", "float64", 8, true},
    {OperandCode::kTensorInt8, "TENSOR_INT8", "int8", 1, true},
    {OperandCode::kTensorUint8, "TENSOR_UINT8", "uint8", 1, true},
    {OperandCode::kTensorInt16, "TENSOR_INT16", "int16", 2, true},
    {OperandCode::kTensorUint16, "TENSOR_UINT16", "uint16", 2, true},
    {OperandCode::kTensorUint32, "TENSOR_UINT32", "uint32", 4, true},
    {OperandCode::kTensorUint64, "TENSOR_UINT64", "uint64", 8, true},
};

const OperandFacts& facts_of(OperandCode code) {
  static constexpr OperandFacts kOther{{}, "unknown", "extension", 0, false};
  if (code >= OperandCode::kFloat32 && code <= OperandCode::kModel)
    return kOperandFacts[static_cast<int>(code)];
  const auto* found = std::ranges::find(kOperandFacts, code, &OperandFacts::code);
  return found == std::end(kOperandFacts) ? kOther : *found;
}

std::size_t saturating_product(std::size_t a, std::size_t b) {
  std::size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<std::size_t>::max() : product;
}

template <class T>
bool equal_or_both_absent(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a == b || (a && b && *a == *b);
}

}  // namespace

Names<OperandCode> names_of(OperandCode) {
  constexpr auto kInternalCount =
      std::ranges::count_if(kOperandFacts, [](const OperandFacts& facts) { return is_internal(facts.code); });
  return all_operand_codes().first(std::size(kOperandFacts) - kInternalCount);
}

Names<OperandCode> all_operand_codes() {
  static constexpr auto kNames = [] {
    std::array<Named<OperandCode>, std::size(kOperandFacts)> names;
    std::ranges::transform(kOperandFacts, names.begin(), [](const OperandFacts& facts) {
      return Named<OperandCode>{facts.code, facts.name};
    });
    return names;
  }();
  return kNames;
}

std::string_view name_of(OperandCode code) { return facts_of(code).name; }

std::string_view element_name(OperandCode code) { return facts_of(code).element_name; }

std::optional<OperandCode> find_tensor_code(std::string_view name) {
  for (const OperandFacts& facts : kOperandFacts) {
    if (!facts.is_tensor || is_internal(facts.code)) continue;
    const std::string_view without_prefix = facts.name.substr(std::string_view("TENSOR_").size());
    for (const std::string_view known : {facts.name, without_prefix, facts.element_name}) {
      if (equal_ignoring_case(known, name)) return facts.code;
    }
  }
  return std::nullopt;
}

bool is_quantized(OperandCode code) { return facts_of(code).element_name.starts_with("quant"); }

bool OperandType::is_tensor() const { return extension ? extension->is_tensor : facts_of(code).is_tensor; }

std::size_t OperandType::element_bytes() const {
  return extension ? extension->element_bytes : facts_of(code).element_bytes;
}

std::size_t OperandType::elements() const {
  std::size_t count = 1;
  for (const std::uint32_t dimension : dimensions) count = saturating_product(count, dimension);
  return count;
}

std::size_t OperandType::bytes() const {
  return dimensions.empty() && is_tensor() ? 0 : saturating_product(elements(), element_bytes());
}

bool OperandType::has_known_size() const { return dimensions.empty() ? !is_tensor() : elements() != 0; }

bool OperandType::same_elements(const OperandType& other) const {
  return code == other.code && scale == other.scale && zero_point == other.zero_point &&
         equal_or_both_absent(channels, other.channels) && equal_or_both_absent(extension, other.extension);
}

std::optional<Dimensions> merge_dimensions(const Dimensions& a, const Dimensions& b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  if (a.size() != b.size()) return std::nullopt;
  Dimensions merged = a;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] != 0 && b[axis] != 0 && a[axis] != b[axis]) return std::nullopt;
    merged[axis] = std::max(a[axis], b[axis]);
  }
  return merged;
}

std::string to_string(const Dimensions& dimensions) {
  std::string text = "[";
  for (const std::uint32_t dimension : dimensions) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(dimension);
  }
  return text + "]";
}

std::string to_string(const OperandType& type) {
  return std::string(element_name(type.code)) + " " +
         (type.is_tensor() ? to_string(type.dimensions) : "scalar");
}

}  // namespace nnemu
