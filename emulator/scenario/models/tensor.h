#pragma once

#include "cpu_ref/tensor.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/value_schema.h"

namespace nnemu::reader {

// Limits the size of a tensor that is filled with one number, and the total size of one stream's inputs.
inline constexpr std::size_t kMaxTensorBytes = std::size_t{1} << 30;

// A list in which 0, -1 and null are unknown dimensions.
struct ShapeSyntax {
  static Dimensions read(const Node& node);
  static ValueSchema schema();
};

struct TensorSection {
  static OperandType read(const Node& node);
  static ValueSchema schema();
};

// A tensor with `values` or a `file`.
struct ConstantSection {
  static cpu::Tensor read(const Node& node);
  // Returns the constant's size without reading its values. If only its file knows the shape, the file's size
  // is used.
  static std::size_t bytes(const Node& node);
  static ValueSchema schema();
};

// Reads a tensor from a flat or nested list of numbers, or from one number that fills every element. Unknown
// dimensions of `type` are inferred from the list where possible. `what` names the tensor in messages.
cpu::Tensor read_numbers(const Node& node, OperandType type, std::string_view what);

}  // namespace nnemu::reader
