#pragma once

#include <functional>
#include <memory>

#include "emulator/simulation/devices/virtual_device.h"

namespace nnemu {

class FaultSchedule;
class Injector;

// Creates a driver, such as a mock, that sits in front of the injector's virtual device.
using DriverFactory = std::function<std::shared_ptr<Device>(DeviceIndex, std::shared_ptr<Injector>)>;

// Returns the driver that the runtime should see. A call passes first through the scenario's faults for this
// device, if it has any, then through the driver from `driver_for`, if that is given, and then reaches
// `hardware`.
std::shared_ptr<Device> with_faults(const WorldContext& world_context, DeviceIndex index,
                                    std::shared_ptr<VirtualDevice> hardware,
                                    const DriverFactory& driver_for = {});

// Wraps `driver` so that its calls meet the faults of `schedule`, which must belong to the injector.
std::shared_ptr<Device> with_faults(std::shared_ptr<Injector> injector, FaultSchedule& schedule,
                                    std::shared_ptr<Device> driver);

}  // namespace nnemu
