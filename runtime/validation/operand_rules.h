#pragma once

#include "runtime/core/status.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"

// What makes one operand valid. Every failure is BAD_DATA, and leaves it to the caller to name the operand.
namespace nnemu {

// The rules for a type when it is given, for an operand or for an argument of an execution. An extension type
// gains what its driver declared; without a registry it is refused.
Status validate_operand_type(OperandType& type, const ExtensionRegistry* extensions);

Status check_channel_scales(const OperandType& type, const ChannelScales& channels);

// A constant of that type must have exactly `length` bytes.
Status check_value_length(const OperandType& type, std::size_t length);

// The rules that wait until the model is finished.
Status check_finished_operand(const Operand& operand);

}  // namespace nnemu
