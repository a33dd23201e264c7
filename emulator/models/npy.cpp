#include "emulator/models/npy.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "emulator/base/mapped_file.h"
#include "emulator/models/graph/shapes.h"
#include "emulator/models/npy_header.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

using npy::ElementType;
using ElementKind = npy::ElementType::Kind;

// This is enough for the largest operand, even if it was saved with wider elements.
constexpr std::size_t kMaxNpyBytes = std::size_t{8} << 30;

ElementType stored_element(const OperandType& type) {
  const std::size_t bytes = std::max<std::size_t>(type.element_bytes(), 1);
  switch (type.code) {
    using enum OperandCode;
    case kFloat32:
    case kFloat16:
    case kTensorFloat32:
    case kTensorFloat16:
    case kTensorFloat64:
      return {ElementKind::kFloat, bytes};
    case kBool:
    case kTensorBool8:
      return {ElementKind::kBool, bytes};
    case kUint32:
    case kTensorQuant8Asymm:
    case kTensorQuant16Asymm:
    case kTensorOemByte:
    case kTensorUint8:
    case kTensorUint16:
    case kTensorUint32:
    case kTensorUint64:
      return {ElementKind::kUnsigned, bytes};
    default:
      return {ElementKind::kSigned, bytes};
  }
}

// These two return the element type and the shape as the model file declares them, which may differ from the
// operand's.
ElementType authors_element(const OperandType& type, const LoadedModel::Port& port) {
  if (port.is_complex) return {ElementKind::kComplex, 8};
  return port.is_int64 ? ElementType{ElementKind::kSigned, 8} : stored_element(type);
}

Dimensions authors_shape(const OperandType& type, const LoadedModel::Port& port) {
  // An output whose shape is decided at run time may turn out not to be a scalar after all.
  if (port.is_scalar && type.elements() == 1 && type.rank() <= 1) return {};
  return port.unmerged_shape.empty() ? type.dimensions : port.unmerged_shape;
}

bool is_integer(ElementType type) {
  return type.kind == ElementKind::kSigned || type.kind == ElementKind::kUnsigned;
}

// A change of width keeps the meaning of the numbers. Between integers and floats, or int8 and uint8, a scale
// or an offset is nearly always missing.
bool converts_safely(ElementType found, ElementType needed) {
  if (found.kind == ElementKind::kComplex) return found == needed;
  // The sum of the widths is above 2 unless both types are 8-bit.
  return found.kind == needed.kind ||
         (is_integer(found) && is_integer(needed) && found.bytes + needed.bytes > 2);
}

bool can_hold(ElementType type, double number) {
  if (type.kind == ElementKind::kFloat) {
    return !std::isfinite(number) || type.bytes == 8 ||
           std::abs(number) <= (type.bytes == 2 ? 65504 : std::numeric_limits<float>::max());
  }
  const double count = std::ldexp(1.0, static_cast<int>(type.bytes * 8));
  const double lowest = type.kind == ElementKind::kSigned ? -count / 2 : 0;
  return number >= lowest && number < lowest + count;
}

// Returns the elements, little-endian and in C order.
std::vector<std::byte> in_plain_order(const npy::Header& header, std::span<const std::byte> data) {
  std::vector<std::byte> plain(data.begin(), data.end());
  const std::size_t width = header.element.bytes;
  if (header.fortran_order) {
    const std::size_t count = data.size() / width;
    for (std::size_t from = 0; from < count; ++from) {
      std::size_t to = 0;
      std::size_t rest = from;
      for (const std::uint32_t size : header.shape) {
        to = to * size + rest % size;
        rest /= size;
      }
      std::memcpy(&plain[to * width], &data[from * width], width);
    }
  }
  if (header.big_endian) {
    const std::size_t part = header.element.kind == ElementKind::kComplex ? width / 2 : width;
    for (auto at = plain.begin(); at != plain.end(); at += part) std::reverse(at, at + part);
  }
  return plain;
}

template <class T>
std::vector<double> widened(std::span<const std::byte> bytes) {
  const auto* values = reinterpret_cast<const T*>(bytes.data());
  return {values, values + bytes.size() / sizeof(T)};
}

template <class Signed>
std::vector<double> widened_integers(ElementKind kind, std::span<const std::byte> bytes) {
  return kind == ElementKind::kSigned ? widened<Signed>(bytes) : widened<std::make_unsigned_t<Signed>>(bytes);
}

std::vector<double> numbers_in(ElementType type, const std::vector<std::byte>& bytes) {
  const bool is_float = type.kind == ElementKind::kFloat;
  switch (type.bytes) {
    case 1:
      return widened_integers<std::int8_t>(type.kind, bytes);
    case 2: {
      const OperandType halves{OperandCode::kTensorFloat16, {static_cast<std::uint32_t>(bytes.size() / 2)}};
      return is_float ? cpu::Tensor{halves, bytes}.numbers()
                      : widened_integers<std::int16_t>(type.kind, bytes);
    }
    case 4:
      return is_float ? widened<float>(bytes) : widened_integers<std::int32_t>(type.kind, bytes);
    default:
      return is_float ? widened<double>(bytes) : widened_integers<std::int64_t>(type.kind, bytes);
  }
}

// Returns the type that an array of this shape gives the input, or nothing if it does not fit.
std::optional<OperandType> fitted_type(const Dimensions& shape, const OperandType& wanted,
                                       const LoadedModel::Port& port) {
  if (shape == port.unmerged_shape && !shape.empty()) return wanted;
  const Dimensions found = shape.empty() ? Dimensions{1} : shape;
  if (!wanted.is_tensor()) return found == Dimensions{1} ? std::optional(wanted) : std::nullopt;
  if (std::ranges::count(found, 0U) > 0 || !merge_dimensions(found, wanted.dimensions)) return std::nullopt;
  return wanted.with_dimensions(found);
}

std::string type_remedy(const OperandType& wanted, ElementType needed) {
  if (!is_quantized(wanted.code) || wanted.channels) {
    return fmt::format("Save it with astype('{}'), after any scaling that the model expects.",
                       to_string(needed));
  }
  return fmt::format("Save the stored numbers: round(real / {} + {}) as {}.", wanted.scale, wanted.zero_point,
                     to_string(needed));
}

}  // namespace

cpu::Tensor read_npy(const std::filesystem::path& file, const OperandType& wanted,
                     const LoadedModel::Port& port, const SourceLocation& where) {
  const MappedFile mapped(file, "array", kMaxNpyBytes, where);
  const SourceLocation here{file.string()};
  std::string_view data = mapped.text();
  const npy::Header header = npy::take_header(data, here);

  const std::string input = port.name.empty() ? "the input" : fmt::format("input '{}'", port.name);
  const ElementType needed = authors_element(wanted, port);
  const auto mismatch = [&](std::string remedy) {
    return InputError(here,
                      fmt::format("the array is {} {}, but {} needs {} {}", to_string(header.element),
                                  to_string(header.shape), input, to_string(needed),
                                  to_string(authors_shape(wanted, port))),
                      std::move(remedy));
  };
  const std::optional<OperandType> type = fitted_type(header.shape, wanted, port);
  if (!type) throw mismatch("Save an array of the needed shape.");
  if (!converts_safely(header.element, needed)) throw mismatch(type_remedy(wanted, needed));
  if (type->bytes() > kMaxOperandBytes) throw mismatch("A tensor must be smaller than 4 GiB.");

  const std::size_t length = source::element_count(header.shape) * header.element.bytes;
  if (data.size() != length) {
    throw InputError(
        here, fmt::format("the array has {} bytes of data, but its header promises {}", data.size(), length),
        "Write it again with one call of numpy.save.");
  }
  if (length == 0) return {*type, std::vector<std::byte>(type->bytes())};
  std::vector<std::byte> bytes = in_plain_order(header, std::as_bytes(std::span(data)));
  const ElementType stored = stored_element(wanted);
  if (header.element == stored || port.is_complex) return {*type, std::move(bytes)};

  const std::vector<double> numbers = numbers_in(header.element, bytes);
  const auto out_of_range =
      std::ranges::find_if(numbers, [&](double number) { return !can_hold(stored, number); });
  if (out_of_range != numbers.end()) {
    throw InputError(
        here,
        fmt::format("element {} of the {} array is {}, but {} is held as {}", out_of_range - numbers.begin(),
                    to_string(header.element), *out_of_range, input, to_string(stored)),
        "Keep the values within that type's range.");
  }
  return cpu::Tensor::from_numbers(*type, numbers);
}

std::string encode_npy(const cpu::Tensor& tensor, const LoadedModel::Port& port) {
  std::string contents =
      npy::encode_header(authors_element(tensor.type, port), authors_shape(tensor.type, port));
  if (source::element_count(authors_shape(tensor.type, port)) == 0) return contents;
  if (!port.is_int64)
    return contents.append(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size());
  for (const double number : tensor.numbers()) {
    const auto wide = static_cast<std::int64_t>(number);
    contents.append(reinterpret_cast<const char*>(&wide), sizeof(wide));
  }
  return contents;
}

}  // namespace nnemu
