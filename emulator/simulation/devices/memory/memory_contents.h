#pragma once

#include <memory>
#include <span>

#include "emulator/simulation/devices/virtual_device.h"
#include "runtime/device/connection.h"
#include "runtime/memory/memory.h"

namespace nnemu {

using VirtualDevices = IndexedVector<DeviceIndex, std::shared_ptr<VirtualDevice>>;

// Returns the bytes of a memory object, even if a driver owns it. This takes no virtual time and triggers no
// faults. The span is empty if the driver has died since the allocation, or if the buffer belongs to a mock.
inline std::span<std::byte> contents_of(const Memory& memory, const VirtualDevices& devices) {
  if (memory.buffer() != nullptr)
    return devices[memory.device()->index()]->buffer_bytes(memory.buffer()->token());
  std::byte* const data = memory.data(Direction::kInput);
  return {data, data != nullptr ? memory.size() : 0};
}

}  // namespace nnemu
