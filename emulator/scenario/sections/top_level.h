#pragma once

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/load.h"
#include "emulator/scenario/syntax/value_schema.h"

namespace nnemu::reader {

struct ScenarioSection {
  static Scenario read(const Node& document, ModelCache& cache);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
