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

// The CPU's hardware can be described, but not what it supports or claims.
struct CpuSection {
  // `node` is null if the scenario has no `cpu`. The devices decide the default, so they must have been read.
  static void read(const Node* node, Scenario& scenario);
  static Form form();
};

// Checks a profile, and gives what it says about itself.
Profile read_profile(const Node& document, std::string name);

}  // namespace nnemu::reader
