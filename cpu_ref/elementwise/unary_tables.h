#pragma once

#include "cpu_ref/math/byte_table.h"
#include "runtime/operations/activation.h"

namespace nnemu::cpu {

// The clamp that RELU, RELU1 or RELU6 is. Any other operation is none.
ops::Activation activation_of(OperationCode code);

// An 8-bit operation with one input: a clamp, LOGISTIC, TANH, HARD_SWISH, RSQRT or LOGICAL_NOT.
ByteTable unary_table(const OperationView& operation);

}  // namespace nnemu::cpu
