#pragma once

#include <span>
#include <string>

#include "emulator/simulation/devices/timing/latency_model.h"

namespace nnemu {

// Returns why a step is unlike the models that a device was fitted to, such as "no w8a16 model was measured".
// It is empty if the step resembles them, or if nothing was measured at all.
std::string unlike_fitted(const Accuracy& accuracy, std::span<const OperationTime> step);

}  // namespace nnemu
