#pragma once

#include "runtime/core/status.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"

// The parts of finishing a model that concern the model as a whole. Every failure is BAD_DATA.
namespace nnemu {

// Checks that each operand is complete, that each temporary and output has exactly one writer and other
// operands have none, and that the input and output lists agree with the operands' lifetimes.
Status check_operands(const Model& model);

// Removes the operands that no operation uses, except for model inputs. The rest keep their order.
void drop_unused_operands(Model& model);

// Returns the extensions that the model and its referenced models use, sorted by prefix.
Result<std::vector<ExtensionPrefix>> list_extensions(const Model& model, const ExtensionRegistry* extensions);

}  // namespace nnemu
