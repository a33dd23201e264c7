#pragma once

#include "runtime/core/status.h"
#include "runtime/model/model.h"

namespace nnemu {

// For an IF or WHILE that has its signature: the models are attached, and what they take and give agrees with
// the operation's own operands. Failures are BAD_DATA.
Status check_control_flow(const Model& model, const Operation& operation);

// For a valid WHILE: true if the size of any value that goes round is unknown, outside the loop or inside.
bool loops_over_unknown_size(const Model& model, const Operation& operation);

}  // namespace nnemu
