#pragma once

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/latency_spec.h"
#include "emulator/scenario/syntax/value_schema.h"

namespace nnemu::reader {

// Reads a device's `latency`. If it changes how long executions take and gives no `accuracy`, the accuracy of
// the profile no longer holds, and is removed.
struct LatencySection {
  static void read_into(const Node& node, Latency& latency);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
