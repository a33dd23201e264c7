#pragma once

#include <filesystem>
#include <string>

#include "emulator/base/input_error.h"
#include "emulator/models/loaded_model.h"
#include "runtime/model/extensions.h"

// NNAPI has no file format, so `nnemu exec --record` saves a program's NNAPI models as .nnapi files. Such a
// file is an identifier, followed by the encoding of codec.h.
namespace nnemu {

bool is_nnapi_file(const std::filesystem::path& file);

// Returns the contents of a .nnapi file. The operations of the main model keep their numbers.
std::string encode_nnapi_file(const Model& model);

// `where` is the line that named the file, if one did. Throws InputError.
LoadedModel import_nnapi_file(const std::filesystem::path& file, ExtensionRegistry& extensions,
                              const SourceLocation& where = {});

}  // namespace nnemu
