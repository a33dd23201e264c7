#pragma once

#include <vector>

#include "emulator/scenario/scenario.h"
#include "runtime/model/model.h"

namespace nnemu {

class ResultCache;

// Returns what a device's rules say about each operation of a model, or about each node if the model was made
// from a file's nodes. `result_cache` may be null.
std::vector<bool> support_answer(const Scenario& scenario, DeviceIndex device, const SharedModel& model,
                                 ResultCache* result_cache);

}  // namespace nnemu
