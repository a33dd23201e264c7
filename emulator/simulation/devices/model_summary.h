#pragma once

#include <cstdint>

#include "emulator/scenario/quantities.h"
#include "runtime/model/model.h"
#include "runtime/model/ordering.h"

namespace nnemu {

// Totals for a model together with all the models that it refers to.
struct ModelSummary {
  std::uint64_t operations = 0;
  Bytes weights{};       // The total size of the constant tensors.
  bool mappable = true;  // True if the memory of every constant can be read.
  bool has_custom = false;
  bool has_extension = false;  // True if any operation belongs to a vendor extension.
};

ModelSummary summary_of(const Model& model);
// Works like summary_of(), except for a model that was lowered from a file's nodes. For that it counts the
// nodes instead of the operations, and sizes the weights by their types in the file.
ModelSummary summary_as_compiled(const SharedModel& model);

}  // namespace nnemu
