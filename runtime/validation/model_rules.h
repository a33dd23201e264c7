#pragma once

#include "runtime/core/status.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"

// The steps of finishing that concern a model as a whole. Every failure is BAD_DATA.
namespace nnemu {

// Each operand is complete, has the one writer that its lifetime calls for or none, and is in the list of
// inputs or outputs exactly if it is one.
Status check_operands(const Model& model);

// Removes what no operation touches, except the model's inputs. The rest keep their order.
void drop_unused_operands(Model& model);

// The names of the extensions that the model and those it refers to use, by prefix.
Result<std::vector<ExtensionPrefix>> list_extensions(const Model& model, const ExtensionRegistry* extensions);

}  // namespace nnemu
