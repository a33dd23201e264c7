#pragma once

#include "emulator/scenario/models/model_library.h"
#include "emulator/scenario/scenario.h"
#include "emulator/scenario/sections/device.h"

namespace nnemu::reader {

// What the streams of a workload may refer to.
struct StreamContext {
  const DeviceNames& devices;
  ModelLibrary& models;
  const Scenario& scenario;         // Everything but its workload has been read.
  bool configures_runtime = false;  // The scenario has the key `runtime`, which only NNAPI reads.
};

struct WorkloadSection {
  static std::vector<StreamSpec> read(const Node& node, const StreamContext& context);
  static ValueSchema schema();
};

// Returns the document with each `prefill` and `decode` that is only a name expanded to a mapping, so that an
// override can set its keys.
SharedNode with_stages_spelled_out(const SharedNode& document);

}  // namespace nnemu::reader
