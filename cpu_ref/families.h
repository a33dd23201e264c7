#pragma once

#include "cpu_ref/kernel.h"

// Each of these functions adds the kernels of one family of operations. registry.cpp calls them all.
namespace nnemu::cpu {

void add_recurrent(KernelMakers& all);
void add_sampling(KernelMakers& all);
void add_detection(KernelMakers& all);
void add_binary(KernelMakers& all);
void add_unary(KernelMakers& all);
void add_reduction(KernelMakers& all);
void add_ranking(KernelMakers& all);
void add_movement(KernelMakers& all);
void add_convolutions(KernelMakers& all);
void add_matrix_products(KernelMakers& all);
void add_pooling(KernelMakers& all);
void add_resizing(KernelMakers& all);
void add_normalizations(KernelMakers& all);
// All the families in cpu_ref/internal/.
void add_internal(KernelMakers& all);

}  // namespace nnemu::cpu
