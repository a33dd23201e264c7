#pragma once

#include <string_view>

#include "emulator/simulation/devices/virtual_device.h"

namespace nnemu {

// Tells each component of a virtual device which device it belongs to, and gives it access to the world.
struct DeviceContext : WorldContext {
  DeviceContext(const WorldContext& world_context, DeviceIndex device)
      : WorldContext(world_context),
        index(device),
        spec(world_context.scenario.device(device)),
        is_cpu(position(device) == world_context.scenario.devices.size()) {}

  Time now() const { return scheduler.now(); }
  Random random_for(std::string_view purpose) const { return {scenario.seed, purpose, spec.name}; }
  void report(DeviceIncident::Kind kind, const Origin& origin, std::string_view detail) const {
    events.send(DeviceIncident{kind, index, origin, detail, now()});
  }

  DeviceIndex index;
  const DeviceSpec& spec;
  bool is_cpu;
};

}  // namespace nnemu
