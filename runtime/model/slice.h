#pragma once

#include <vector>

#include "runtime/model/model.h"

namespace nnemu {

// The part of a model that a driver of a given feature level is asked about.
struct ModelSlice {
  // The original model if the level covers all of it, and null if the driver should not be asked.
  SharedModel model;
  // It maps each operation to its index in the original model.
  IndexedVector<OperationIndex, OperationIndex> origins;
};

ModelSlice slice_to_level(const SharedModel& model, FeatureLevel level);

}  // namespace nnemu
