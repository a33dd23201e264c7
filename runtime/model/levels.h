#pragma once

#include "runtime/model/model.h"

namespace nnemu {

// Returns the lowest feature level that has this operand type.
FeatureLevel level_of(const OperandType& type);

// Returns the lowest feature level that a driver needs to be offered all of a finished model.
FeatureLevel level_of(const Model& model);

}  // namespace nnemu
