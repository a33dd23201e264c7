#pragma once

#include <span>
#include <string>
#include <vector>

#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/profiles.h"
#include "emulator/scenario/scenario.h"
#include "emulator/scenario/syntax/value_schema.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {

struct DeviceSection {
  // Each layer changes what those before it said. The last one is the scenario's own entry.
  static DeviceSpec read(std::span<const Node* const> layers);
  static ValueSchema schema();
};

// Reads the top-level key `cpu`. It can describe the CPU's hardware, but not its supported operations or
// reported performance.
struct CpuSection {
  // `node` is null if the scenario has no `cpu` key. The default depends on the devices, so read those first.
  static void read(std::span<const SharedNode> phone_files, const Node* node, Scenario& scenario);
  static ValueSchema schema();
};

// Validates a profile and returns its descriptive fields.
Profile read_profile(const Node& document, std::string name);

// Resolves the names by which faults and streams refer to devices. `cpu` means the CPU, unless a device has
// that name.
class DeviceNames {
 public:
  DeviceNames();

  void add(const std::string& name, const Node& origin);

  // Returns the name as the device itself spells it. Throws InputError if there is no such device.
  const std::string& resolve(const Node& reference) const;
  std::vector<std::string> resolve_list(const Node& references) const;
  // Returns the name of the only device other than the CPU, or null if there is not exactly one.
  const std::string* only_device() const { return names_.size() == 2 ? &names_.name(1) : nullptr; }

 private:
  // The CPU is at position 0, and the scenario's devices follow it.
  NameIndex names_{"device", "'devices'"};
};

}  // namespace nnemu::reader
