#pragma once

#include <span>
#include <string>
#include <vector>

#include "emulator/simulation/devices/virtual_device.h"
#include "runtime/device/connection.h"

namespace nnemu {

// Who waits on one device, and what the device is doing instead. Empty if nobody does.
std::vector<std::string> describe_waiters(const Connection& connection, const VirtualDevice& device,
                                          std::span<const std::string> client_names);

}  // namespace nnemu
