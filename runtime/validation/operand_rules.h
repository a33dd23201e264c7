#pragma once

#include "runtime/core/status.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"

// Validates single operands. Every failure is BAD_DATA, and the caller adds the operand's name to the
// message.
namespace nnemu {

// Validates the type of an operand or of an execution's argument. It fills in an extension type from its
// driver's declaration, and rejects such a type if there is no registry.
Status validate_operand_type(OperandType& type, const ExtensionRegistry* extensions);

Status check_channel_scales(const OperandType& type, const ChannelScales& channels);

// Checks that `length` is the exact size of a constant of that type.
Status check_value_length(const OperandType& type, std::size_t length);

// Runs the checks that are deferred until the model is finished.
Status check_finished_operand(const Operand& operand);

}  // namespace nnemu
