#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "emulator/base/input_error.h"
#include "runtime/model/operand_type.h"

namespace nnemu::npy {

struct ElementType {
  // The values are NumPy's letters.
  enum class Kind : char { kBool = 'b', kSigned = 'i', kUnsigned = 'u', kFloat = 'f', kComplex = 'c' };

  Kind kind = Kind::kFloat;
  std::size_t bytes = 4;
  bool operator==(const ElementType&) const = default;
};

std::string to_string(ElementType type);  // "float32"

struct Header {
  ElementType element;
  bool big_endian = false;
  bool fortran_order = false;
  Dimensions shape;  // It is empty for a scalar.
};

// Reads a header of any version and removes it from the front of `contents`. Throws InputError.
Header take_header(std::string_view& contents, const SourceLocation& file);

// Returns a version 1 header for little-endian data in C order.
std::string encode_header(ElementType element, const Dimensions& shape);

}  // namespace nnemu::npy
