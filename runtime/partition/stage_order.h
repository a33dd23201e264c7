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

// Groups placed operations into stages as Android does. Each candidate has a queue of ready operations. The
// interpreter's queue is served first, then the candidates' from last to first. A step takes every operation
// that becomes ready on its device. The method is greedy, so it may make more steps than necessary.
std::vector<StageOutline> order_stages(const Model& model, const Readers& readers,
                                       const Placement& placement);

}  // namespace nnemu
