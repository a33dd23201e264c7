#pragma once

#include <string>
#include <vector>

#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {

// Resolves the names by which faults and streams refer to devices. The CPU also answers to `cpu`, unless a
// device has that name.
class DeviceNames {
 public:
  DeviceNames();

  void add(const std::string& name, const Node& place);

  // The device's own spelling. Throws if there is none.
  const std::string& resolve(const Node& reference) const;
  std::vector<std::string> resolve_list(const Node& references) const;
  // Null unless there is exactly one device beside the CPU.
  const std::string* only_device() const { return names_.size() == 2 ? &names_.name(1) : nullptr; }

 private:
  NameIndex names_{"device", "'devices'"};
};

}  // namespace nnemu::reader
