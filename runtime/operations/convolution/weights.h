#pragma once

#include "runtime/operations/definition.h"

// Rules for the operations whose first three inputs are the data, the weights and the bias.
namespace nnemu::ops {

// Checks that the bias has one entry for each output channel, and that its quantisation matches that of the
// input and the weights.
Status check_bias(const OperationView& operation, std::uint32_t channels);

}  // namespace nnemu::ops
