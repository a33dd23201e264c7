#pragma once

#include <cstddef>
#include <filesystem>

#include "emulator/base/input_error.h"
#include "emulator/models/onnx/description.h"

namespace nnemu::source::onnx {

// docs/limits.md lists these limits.
inline constexpr std::size_t kMaxProtobufBytes = (std::size_t{2} << 30) - 1;  // Protobuf's limit.
inline constexpr std::size_t kMaxMessageMemory = std::size_t{256} << 20;      // On top of 16 times the file.

// Parses an .onnx file, and maps its external weights. `where` is the line that named the file, if one did.
// Throws InputError, InvalidModel and TooLarge.
ModelDescription read_description(const std::filesystem::path& file, const SourceLocation& where);

}  // namespace nnemu::source::onnx
