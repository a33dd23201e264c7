#pragma once

#include <vector>

#include "runtime/model/model.h"

namespace nnemu {

// The part of a model that a driver of some feature level is asked about.
struct ModelSlice {
  SharedModel model;  // The original itself if all of it fits. Null if the driver is not to be asked.
  IndexedVector<OperationIndex, OperationIndex> origins;  // Where each operation stands in the original.
};

ModelSlice slice_to_level(const SharedModel& model, FeatureLevel level);

}  // namespace nnemu
