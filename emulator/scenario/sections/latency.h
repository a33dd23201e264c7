#pragma once

#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/form.h"

namespace nnemu::reader {

struct LatencySection {
  static void read_into(const Node& node, Latency& latency);
  static Form form();
};

}  // namespace nnemu::reader
