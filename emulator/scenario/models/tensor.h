#pragma once

#include "cpu_ref/tensor.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/form.h"

namespace nnemu::reader {

// For the constants of one inline model, and for the inputs of one stream.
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
  static Form form();
};

// From a list of numbers, flat or nested, or from one number for every element. The numbers settle what the
// type leaves unknown about the shape, if they can. `what` names the tensor in messages.
cpu::Tensor read_numbers(const Node& node, OperandType type, std::string_view what);

}  // namespace nnemu::reader
