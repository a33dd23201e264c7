#pragma once

#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/tensor.h"
#include "emulator/models/tflite/file.h"

namespace nnemu::tflite {

// Says what a subgraph does with a tensor. A file may store data even for an input or for a tensor that a
// node writes, so the role is needed to tell which tensors are constants.
enum class TensorRole : std::uint8_t { kOnlyRead, kReadByCustomOperator, kInput, kWritten };

// Decodes one tensor of a subgraph. Throws source::InvalidModel and source::TooLarge.
source::Tensor read_tensor(const File& file, const fb::Subgraph& subgraph, const fb::Tensor& stored,
                           TensorRole role, source::Budget& budget);

}  // namespace nnemu::tflite
