#pragma once

#include <cstdint>
#include <vector>

#include "emulator/scenario/quantities.h"
#include "runtime/model/model.h"

namespace nnemu {

// Returns all the models that a model refers to, directly or indirectly. Each appears once, and before any
// model that refers to it.
std::vector<const Model*> referenced_models(const Model& model);

// Totals for a model together with all the models that it refers to.
struct ModelSummary {
  std::uint64_t operations = 0;
  Bytes weights{};       // The total size of the constant tensors.
  bool mappable = true;  // Is false if the memory of any constant cannot be read.
  bool has_custom = false;
  bool has_extension = false;  // Is true if any operation belongs to a vendor extension.
};

ModelSummary summary_of(const Model& model);
// If the model was lowered from a file's nodes, this counts those nodes and their weights in the file's
// types.
ModelSummary summary_as_compiled(const SharedModel& model);

}  // namespace nnemu
