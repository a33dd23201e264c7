#pragma once

#include <span>

#include "cpu_ref/kernel.h"
#include "runtime/operations/normalization/normalization.h"

namespace nnemu::cpu {

// A kernel that calls normalize(input, output) on each fibre: the elements that differ only in their place
// along the axis. Both are contiguous spans, whichever axis that is.
template <class T, class Normalize>
Kernel fibre_kernel(ops::AxisSplit axis, Normalize normalize) {
  return [axis, normalize](const KernelCall& call) {
    const auto [outer, size, inner] = axis;
    T* const gathered = inner > 1 ? call.scratch.take<T>(2 * size) : nullptr;
    for (std::size_t start = 0; start < outer * size * inner; start += size * inner) {
      const T* input = call.input<T>(0) + start;
      T* output = call.output<T>() + start;
      if (inner == 1) {
        normalize(std::span(input, size), std::span(output, size));
        continue;
      }
      for (std::size_t fibre = 0; fibre < inner; ++fibre) {
        for (std::size_t i = 0; i < size; ++i) gathered[i] = input[i * inner + fibre];
        normalize(std::span<const T>(gathered, size), std::span(gathered + size, size));
        for (std::size_t i = 0; i < size; ++i) output[i * inner + fibre] = gathered[size + i];
      }
    }
    return Status();
  };
}

}  // namespace nnemu::cpu
