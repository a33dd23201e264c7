#pragma once

#include "cpu_ref/kernel.h"
#include "cpu_ref/strided/strided_copy.h"

// What the files of this family share. They all move bytes, and know an element only by its size.
namespace nnemu::cpu::movement {

inline std::size_t element_bytes(const KernelSpec& spec) { return spec.outputs[0].element_bytes(); }

// The kernel that is one copy from an input to the output.
Kernel copying_kernel(StridedCopy copy, std::size_t input = 0);

void add_rearranging(KernelMakers& all);
void add_joining(KernelMakers& all);
void add_padding(KernelMakers& all);
void add_blocks(KernelMakers& all);
void add_lookups(KernelMakers& all);

}  // namespace nnemu::cpu::movement
