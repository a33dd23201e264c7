#pragma once

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/operation_pattern.h"
#include "emulator/scenario/syntax/value_schema.h"

namespace nnemu::reader {

// Reads an operation pattern, which is either a mapping or just the name of an operation.
struct PatternSection {
  static OperationPattern read(const Node& node);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
