#pragma once

#include <vector>

#include "runtime/model/ordering.h"
#include "runtime/partition/placement.h"

namespace nnemu {

// The operations of one step, or one interpreted operation.
struct StageOutline {
  Place place{};
  std::vector<OperationIndex> operations;
};

// Groups placed operations into stages as Android does. Each candidate has a queue of operations that are
// ready; the interpreter's is served first, then the last candidate's, and a step takes all that becomes
// ready on its device. It is greedy, so it may make more steps than needed.
std::vector<StageOutline> order_stages(const Model& model, const Readers& readers,
                                       const Placement& placement);

}  // namespace nnemu
