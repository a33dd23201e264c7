#pragma once

#include "emulator/scenario/fault_spec.h"
#include "emulator/scenario/sections/device.h"

namespace nnemu::reader {

struct FaultSection {
  static FaultSpec read(const Node& node, const DeviceNames& devices);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
