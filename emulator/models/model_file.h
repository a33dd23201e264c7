#pragma once

#include <filesystem>

#include "emulator/models/model_sources.h"
#include "runtime/model/extensions.h"

// Reads a model file of any format. Every function throws InputError for bad input.
namespace nnemu {

// An ONNX file has no identifier of its own, so its extension decides.
bool is_onnx_file(const std::filesystem::path& file);

// Reads and analyses a file. An ONNX graph is also optimised, as ONNX Runtime does when it loads one.
// External weights stay mapped, and are not touched.
source::SharedGraph read_onnx(const std::filesystem::path& file, const ModelOptions& options = {});
source::SharedGraph read_model(const std::filesystem::path& file, const ModelOptions& options = {});
// Reads a file and lowers all of it: a TFLite file for Target::kNnapi, and an ONNX file for
// Target::kInternal. Only a .nnapi file can use `extensions`.
LoadedModel import_model(const std::filesystem::path& file, const ModelOptions& options = {},
                         ExtensionRegistry* extensions = nullptr);

}  // namespace nnemu
