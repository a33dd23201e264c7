#pragma once

#include <string>

#include "emulator/models/onnx/description.h"

namespace nnemu::source::onnx {

// Returns the contents of a .onnx file that read_description() turns back into the same graph. The model may
// have no functions. Throws std::runtime_error if it is too large for one file.
std::string encode_description(const ModelDescription& model);

}  // namespace nnemu::source::onnx
