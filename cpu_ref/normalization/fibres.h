#pragma once

#include <functional>
#include <span>

#include "cpu_ref/kernel.h"
#include "cpu_ref/strided/strided_copy.h"
#include "runtime/operations/normalization/normalization.h"

// A fibre is a one-dimensional slice of a tensor along the normalised axis. Each is normalised independently.
namespace nnemu::cpu {

// A contiguous sequence of fibres.
template <class T>
struct Fibres {
  const T* input = nullptr;
  T* output = nullptr;
  // There are `count` fibres, each with `size` elements.
  std::size_t count = 0;
  std::size_t size = 0;

  // Calls normalize(input, output) with the spans of each fibre.
  void for_each(const auto& normalize) const {
    for (std::size_t start = 0; start < count * size; start += size)
      normalize(std::span(input + start, size), std::span(output + start, size));
  }
};

// Returns a kernel that normalises along an axis. If that axis is not the last, the kernel transposes the
// tensor to make it the last, and transposes the result back.
template <class T>
Kernel fibre_kernel(ops::AxisSplit axis, std::function<void(const Fibres<T>&)> normalize) {
  if (axis.inner <= 1) {
    return [=](const KernelCall& call) {
      normalize({call.input<T>(0), call.output<T>(), axis.outer, axis.size});
      return Status();
    };
  }
  const auto size = static_cast<std::uint32_t>(axis.size);
  const auto inner = static_cast<std::uint32_t>(axis.inner);
  return [=, gather = transposing_copy({size, inner}, {1, 0}, sizeof(T)),
          scatter = transposing_copy({inner, size}, {1, 0}, sizeof(T))](const KernelCall& call) {
    const std::size_t slice = axis.size * axis.inner;
    T* const input = call.scratch.take<T>(slice);
    T* const output = call.scratch.take<T>(slice);
    for (std::size_t start = 0; start < axis.outer * slice; start += slice) {
      gather(call.input<T>(0) + start, input);
      normalize({input, output, axis.inner, axis.size});
      scatter(output, call.output<T>() + start);
    }
    return Status();
  };
}

}  // namespace nnemu::cpu
