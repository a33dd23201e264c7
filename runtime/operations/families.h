#pragma once

#include "runtime/operations/definition.h"

// Each family of operations adds its definitions. registry.cpp calls them all.
namespace nnemu::ops {

// One line for each family.
void add_movement(Definitions& all);
void add_control_flow(Definitions& all);

}  // namespace nnemu::ops
