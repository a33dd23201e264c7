#pragma once

#include "cpu_ref/kernel.h"
#include "cpu_ref/strided/strided_copy.h"

// Helpers that the data movement kernels share. These kernels copy bytes, and need only the size of an
// element.
namespace nnemu::cpu::movement {

inline std::size_t element_bytes(const KernelSpec& spec) { return spec.outputs[0].element_bytes(); }

// Returns a kernel that performs one copy from an input to the output.
Kernel copying_kernel(StridedCopy copy, std::size_t input = 0);

void add_rearranging(KernelMakers& all);
void add_joining(KernelMakers& all);
void add_padding(KernelMakers& all);
void add_blocks(KernelMakers& all);
void add_lookups(KernelMakers& all);

}  // namespace nnemu::cpu::movement
