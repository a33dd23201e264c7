#pragma once

#include "runtime/model/model.h"

namespace nnemu {

// What a driver needs to know the type.
FeatureLevel level_of(const OperandType& type);

// What a driver needs to be given the whole of a finished model.
FeatureLevel level_of(const Model& model);

}  // namespace nnemu
