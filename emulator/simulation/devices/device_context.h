#pragma once

#include <string_view>

#include "emulator/simulation/devices/virtual_device.h"

namespace nnemu {

// Which device a part belongs to, and the world around it.
struct DeviceContext : Surroundings {
  DeviceContext(const Surroundings& surroundings, DeviceIndex device)
      : Surroundings(surroundings),
        index(device),
        spec(surroundings.scenario.device(device)),
        is_cpu(position(device) == surroundings.scenario.devices.size()) {}

  Time now() const { return scheduler.now(); }
  Random random_for(std::string_view purpose) const { return {scenario.seed, purpose, spec.name}; }
  void report(DeviceIncident::Kind kind, const Origin& origin, std::string_view detail) const {
    events.device_incident({kind, index, origin, detail, now()});
  }

  DeviceIndex index;
  const DeviceSpec& spec;
  bool is_cpu;
};

}  // namespace nnemu
