#pragma once

#include "cpu_ref/math/byte_table.h"
#include "runtime/operations/activation.h"

namespace nnemu::cpu {

// Returns the activation that is equivalent to RELU, RELU1 or RELU6, and kNone for any other operation.
ops::Activation activation_of(OperationCode code);

bool has_unary_table(OperationCode code);
// Returns the lookup table of an 8-bit operation for which has_unary_table() is true.
ByteTable unary_table(const OperationView& operation);

}  // namespace nnemu::cpu
