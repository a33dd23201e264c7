#pragma once

#include "runtime/core/status.h"
#include "runtime/model/model.h"

namespace nnemu {

// Checks that an IF or WHILE has its models attached, and that their inputs and outputs agree with its own
// operands. The operation must already match its signature. Returns BAD_DATA on failure.
Status check_control_flow(const Model& model, const Operation& operation);

// Returns true if any loop value of a valid WHILE has an unknown size, either outside or inside the loop.
bool loops_over_unknown_size(const Model& model, const Operation& operation);

}  // namespace nnemu
