#pragma once

#include "runtime/model/model.h"

namespace nnemu::fuzz {

// True if no tensor or operation that the model declares is large, here or in a model that it refers to.
bool is_small(const Model& model);

// Runs a small model on made-up inputs, for a few rounds of any loop. It may fail.
void run_if_small(const SharedModel& model);

// Unknown dimensions become 2, and an unknown rank 1.
Dimensions made_up_shape(const OperandType& type);

}  // namespace nnemu::fuzz
