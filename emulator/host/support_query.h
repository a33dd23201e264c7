#pragma once

#include <vector>

#include "emulator/simulation/world.h"

namespace nnemu {

// Answers a program's ANeuralNetworksModel_getSupportedOperationsForDevices, by Operation::number. Such a
// query is the only sign of the nodes that a framework's NNAPI delegate leaves on the CPU, so the operations
// that no device supports are sent to the report, with the reasons.
Task<Result<std::vector<bool>>> query_support(World& world, SharedModel model,
                                              std::vector<Connection*> devices);

}  // namespace nnemu
