#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "emulator/models/tflite/operators.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::source {

// An NNAPI operation as TFLite would write it.
struct TfliteForm {
  std::string_view name;
  // Each input is either the position of one of the operation's own, or a new constant.
  std::vector<std::variant<std::uint32_t, Tensor>> inputs;
  tflite::OperatorOptions options;
};

// Returns a tensor with the element type and quantisation of an operand, and nothing else.
Tensor tensor_of_type(const OperandType& type);

// Returns nothing if TFLite has no operator that does the same. The operation must have exact shapes, and
// values for its parameters.
std::optional<TfliteForm> tflite_form_of(const OperationView& operation);

}  // namespace nnemu::source
