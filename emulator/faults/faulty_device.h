#pragma once

#include <memory>

#include "emulator/devices/virtual_device.h"

namespace nnemu {

class Injector;

// Wraps `driver` so that the scenario's faults for that device befall it; with none, returns it as it is.
// `hardware` is the virtual device that does the work: the driver itself, or what a mock delegates to.
std::shared_ptr<Device> with_faults(const Surroundings& surroundings, DeviceIndex index,
                                    std::shared_ptr<Device> driver, std::shared_ptr<VirtualDevice> hardware);
// Wraps `driver` so that whatever the injector's schedule decides befalls it.
std::shared_ptr<Device> with_faults(std::shared_ptr<Injector> injector, std::shared_ptr<Device> driver);

}  // namespace nnemu
