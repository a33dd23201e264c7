#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "cpu_ref/kernel.h"

namespace nnemu::cpu {

// A matrix of contiguous results, and the locations of the two operands that they are computed from.
struct Block {
  struct Operand {
    const std::byte* data = nullptr;
    std::size_t row_stride = 0;  // It counts elements. A stride of 0 broadcasts one row.
    bool moves = true;           // It is false if one element is broadcast along each row.

    template <class T>
    const T* row(std::size_t index) const {
      return reinterpret_cast<const T*>(data) + index * row_stride;
    }
  };

  Operand a;
  Operand b;
  std::byte* output = nullptr;
  std::size_t rows = 1;
  std::size_t columns = 1;
};

using BlockLoop = std::function<void(const Block&)>;

// Returns a kernel that broadcasts inputs 0 and 1, and calls `loop` with as few and as wide blocks as
// possible.
Kernel broadcast(const OperationView& operation, BlockLoop loop);

// Returns a scalar block loop for a function of two elements, for operations that do not need SIMD speed.
template <class T, class Function>
BlockLoop element_by_element(Function function) {
  return [function](const Block& block) {
    using Produced = decltype(function(T{}, T{}));
    auto* output = reinterpret_cast<Produced*>(block.output);
    const auto [a, b, unused, rows, columns] = block;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column)
        *output++ = function(a.row<T>(row)[a.moves ? column : 0], b.row<T>(row)[b.moves ? column : 0]);
    }
  };
}

}  // namespace nnemu::cpu
