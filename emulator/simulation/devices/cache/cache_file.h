#pragma once

#include <string>

#include "emulator/scenario/device_spec.h"
#include "runtime/model/model.h"

// A virtual driver's compilation cache: one file that holds a step's model behind a checksummed header.
namespace nnemu {

Status write_cache_file(const std::string& path, const DeviceSpec& driver, const Model& model);

// `expected` itself if the file holds that model, and otherwise the one that it does hold. OP_FAILED says how
// the file is damaged.
Result<SharedModel> read_cache_file(const std::string& path, const DeviceSpec& driver,
                                    const SharedModel& expected);

}  // namespace nnemu
