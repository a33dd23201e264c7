#pragma once

#include "emulator/scenario/scenario.h"
#include "emulator/scenario/syntax/words.h"

// Reads the names of operations and operators. Which names are valid depends on the device's `access` and on
// the scenario's models, so they are checked after the whole scenario has been read.
namespace nnemu::reader {

struct OperatorNameSyntax {
  static OperatorName read(const Node& node);
  static ValueSchema schema();
};

// Throws InputError for a name that is unknown, or that names a model file's operator for a device that sees
// only NNAPI's operations.
void check_operator_names(const Scenario& scenario);

}  // namespace nnemu::reader
