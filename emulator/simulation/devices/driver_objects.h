#pragma once

#include <memory>

#include "emulator/simulation/devices/driver_process.h"

// Creates the objects that a virtual driver returns. Each one is permanently dead once its driver process has
// died.
namespace nnemu {

std::shared_ptr<PreparedModel> make_prepared_model(std::shared_ptr<DriverProcess> process, LoadedStep step,
                                                   ResourcePool::Lease lease);

std::shared_ptr<DeviceBuffer> make_buffer(std::shared_ptr<DriverProcess> process, OperandType type,
                                          ResourcePool::Lease lease);

}  // namespace nnemu
