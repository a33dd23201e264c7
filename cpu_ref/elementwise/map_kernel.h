#pragma once

#include <cstddef>

#include "cpu_ref/kernel.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {

// Returns a kernel that computes each result from one element of an input. It calls loop(input, output,
// count), on several threads if there are many elements.
template <class From, class To, class Loop>
Kernel map_kernel(const OperationView& operation, Loop loop, std::size_t input = 0) {
  return [loop, input, elements = operation.outputs[0].elements()](const KernelCall& call) {
    run_ranges(elements, elements / 4, [&](std::size_t first, std::size_t count) {
      loop(call.input<From>(input) + first, call.output<To>() + first, count);
    });
    return Status();
  };
}

}  // namespace nnemu::cpu
