#pragma once

#include "cpu_ref/math/byte_table.h"
#include "runtime/operations/activation.h"

namespace nnemu::cpu {

// The clamp that RELU, RELU1 or RELU6 is. Any other operation is none.
ops::Activation activation_of(OperationCode code);

bool has_unary_table(OperationCode code);
// For an 8-bit operation that has one.
ByteTable unary_table(const OperationView& operation);

}  // namespace nnemu::cpu
