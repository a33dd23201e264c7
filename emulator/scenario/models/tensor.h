#pragma once

#include "cpu_ref/tensor.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/form.h"

namespace nnemu::reader {

// For a tensor filled with one number, and for the inputs of one stream.
inline constexpr std::size_t kMaxTensorBytes = std::size_t{1} << 30;

// A list in which 0, -1 and null are unknown dimensions.
struct ShapeSyntax {
  static Dimensions read(const Node& node);
  static Form form();
};

struct TensorSection {
  static OperandType read(const Node& node);
  static Form form();
};

// A tensor with `values` or a `file`.
struct ConstantSection {
  static cpu::Tensor read(const Node& node);
  // Without reading its numbers. If only a file knows the shape, that file's size stands in.
  static std::size_t bytes(const Node& node);
  static Form form();
};

// From a list of numbers, flat or nested, or from one number for every element. The numbers settle what the
// type leaves unknown about the shape, if they can. `what` names the tensor in messages.
cpu::Tensor read_numbers(const Node& node, OperandType type, std::string_view what);

}  // namespace nnemu::reader
