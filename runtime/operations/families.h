#pragma once

#include "runtime/operations/definition.h"

// Each family of operations adds its definitions. registry.cpp calls them all.
namespace nnemu::ops {

// One line for each family.
void add_recurrent(Definitions& all);
void add_sampling(Definitions& all);
void add_detection(Definitions& all);
void add_binary(Definitions& all);
void add_unary(Definitions& all);
void add_reduction(Definitions& all);
void add_movement(Definitions& all);
void add_control_flow(Definitions& all);
void add_convolutions(Definitions& all);
void add_matrix_products(Definitions& all);
void add_pooling(Definitions& all);
void add_resizing(Definitions& all);
void add_normalizations(Definitions& all);

}  // namespace nnemu::ops
