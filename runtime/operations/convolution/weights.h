#pragma once

#include "runtime/operations/definition.h"

// Rules for the operations whose first three inputs are the data, the weights and the bias.
namespace nnemu::ops {

// The bias has one entry for each of the output's channels, and its quantisation goes with the others'.
Status check_bias(const OperationView& operation, std::uint32_t channels);

}  // namespace nnemu::ops
