#pragma once

#include <string>

#include "emulator/scenario/device_spec.h"
#include "runtime/model/model.h"

// A virtual driver's compilation cache is one file for each step. It holds a header with a checksum, and then
// the step's model.
namespace nnemu {

Status write_cache_file(const std::string& path, const DeviceSpec& driver, const Model& model);

// Returns `expected` if the file holds that model, and otherwise the model that it does hold. A damaged file
// gives OP_FAILED with a description of the damage.
Result<SharedModel> read_cache_file(const std::string& path, const DeviceSpec& driver,
                                    const SharedModel& expected);

}  // namespace nnemu
