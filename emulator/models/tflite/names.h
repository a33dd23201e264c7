#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// These functions name operators, nodes and tensors in the same way for a file and for a running interpreter.
namespace nnemu::tflite {

// Returns, for example, "CONV_2D", or "BUILTIN_900" for a code that is newer than nnemu.
std::string builtin_operator_name(std::int32_t code);

// Returns a model's name for something as valid UTF-8 on one line, of bounded length.
std::string name_for_reports(std::string_view name);

// TFLite's nodes have no names, so each is named after its first output.
std::string node_name_from_output(std::string_view output_name);

}  // namespace nnemu::tflite
