#pragma once

#include <span>
#include <string_view>

namespace nnemu::source {

// Returns the names of TFLite's built-in operators, ONNX's standard ones, and the best-known custom ones of
// both. A scenario may use these names even if none of its models has the operator.
std::span<const std::string_view> known_operator_names();

}  // namespace nnemu::source
