#pragma once

#include <vector>

#include "runtime/model/model.h"

namespace nnemu {

// Returns the outputs of a WHILE's body that decide whether the loop goes on, which operations it runs, how
// large they are and whether they fail. If an iteration changes none of these, the loop never ends. A counter
// that nothing tests is not among them.
std::vector<OperandIndex> deciding_outputs(const Model& condition, const Model& body);

}  // namespace nnemu
