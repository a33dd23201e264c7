#pragma once

#include <cstdint>
#include <vector>

#include "emulator/scenario/quantities.h"
#include "runtime/model/model.h"

namespace nnemu {

// All the models that a model refers to, however deeply, once each and before any that refers to them.
std::vector<const Model*> referenced_models(const Model& model);

// How large a model is, together with those that it refers to.
struct ModelSummary {
  std::uint64_t operations = 0;
  Bytes weights{};       // Its constant tensors.
  bool mappable = true;  // Every constant can be read.
  bool has_custom = false;
  bool has_extension = false;  // An extension operation.
};

ModelSummary summary_of(const Model& model);

}  // namespace nnemu
