#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/model/operand_type.h"

// TFLite does not give a delegate the model's file. But an interpreter's tensors point into that file for
// their names and weights, so it can be found in the program's memory.
namespace nnemu::tflite {

// Where a tensor of a running interpreter has its name, and its data if it is a constant. Either may be null.
struct TensorAddresses {
  const char* name = nullptr;
  const std::byte* data = nullptr;
};

// The file that an interpreter's subgraph was loaded from.
struct FileInMemory {
  struct Input {
    std::uint32_t tensor = 0;
    Dimensions shape;  // The shape that the file gives it.
  };

  std::string_view contents;  // It has all that nnemu reads, and may lack metadata at the end.
  bool is_entry = false;      // False for a subgraph that only other subgraphs call.
  std::string signature;      // It is empty unless the file has several.
  std::vector<Input> inputs;
};

// Searches `memory` backwards from the offset `inside`, for a file that has a subgraph with exactly these
// addresses. All of `memory` must be readable.
std::optional<FileInMemory> find_file_in_memory(std::string_view memory, std::size_t inside,
                                                std::span<const TensorAddresses> tensors);

}  // namespace nnemu::tflite
