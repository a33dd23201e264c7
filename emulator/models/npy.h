#pragma once

#include <filesystem>
#include <string>

#include "emulator/base/input_error.h"
#include "emulator/models/loaded_model.h"

namespace nnemu {

// Reads a NumPy file as the value of an input of type `wanted`, whose unknown dimensions it fills in. Throws
// InputError, naming what was found and what is needed, if it does not fit. `where` is the line that names
// the file.
cpu::Tensor read_npy(const std::filesystem::path& file, const OperandType& wanted,
                     const LoadedModel::Port& port, const SourceLocation& where = {});

// Returns the contents of a version 1 NumPy file.
std::string encode_npy(const cpu::Tensor& tensor, const LoadedModel::Port& port);

}  // namespace nnemu
