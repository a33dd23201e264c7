#pragma once

#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/profiles.h"
#include "emulator/scenario/scenario.h"
#include "emulator/scenario/syntax/form.h"

namespace nnemu::reader {

struct DeviceSection {
  static DeviceSpec read(const Node& node);
  static Form form();
};

// Reads the top-level key `cpu`. It can describe the CPU's hardware, but not its supported operations or
// reported performance.
struct CpuSection {
  // `node` is null if the scenario has no `cpu` key. The default depends on the devices, so read those first.
  static void read(const Node* node, Scenario& scenario);
  static Form form();
};

// Validates a profile and returns its descriptive fields.
Profile read_profile(const Node& document, std::string name);

}  // namespace nnemu::reader
