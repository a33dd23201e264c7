#pragma once

#include "emulator/models/tflite/budget.h"
#include "emulator/models/tflite/file.h"
#include "runtime/model/operand_type.h"

namespace nnemu::tflite {

// Puts a sparse tensor's elements, each `width` bytes, in their places among zeros. Throws Malformed.
std::shared_ptr<const Constant> densify(const fb::Sparsity& sparsity, const Dimensions& shape,
                                        std::size_t width, std::span<const std::byte> stored, Budget& budget);

}  // namespace nnemu::tflite
