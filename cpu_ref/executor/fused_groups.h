#pragma once

#include "cpu_ref/executor/execution_plan.h"

namespace nnemu::cpu {

// Finds the groups of operations that fusion/fused_kernel.h may compute as one, and records them in the plan.
// Only the result of a group's last operation is read outside it.
void find_fused_groups(const Model& model, const Numerics& numerics, ExecutionPlan& plan);

}  // namespace nnemu::cpu
