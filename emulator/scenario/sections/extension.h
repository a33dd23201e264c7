#pragma once

#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/syntax/form.h"

namespace nnemu::reader {

struct ExtensionsSection {
  static std::vector<ExtensionSpec> read(const Node& node);
  static Form form();
};

}  // namespace nnemu::reader
