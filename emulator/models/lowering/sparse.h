#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/tensor.h"

namespace nnemu::source {

// Puts a sparse tensor's elements, each of `width` bytes, at their positions in a dense tensor of zeros.
// Throws InvalidModel.
std::shared_ptr<const Constant> densify(const Sparsity& sparsity, const Dimensions& shape, std::size_t width,
                                        std::span<const std::byte> stored, Budget& budget);

}  // namespace nnemu::source
