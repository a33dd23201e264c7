#pragma once

#include "runtime/operations/definition.h"

// Each of these functions adds the definitions of one family of operations. registry.cpp calls them all.
namespace nnemu::ops {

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
