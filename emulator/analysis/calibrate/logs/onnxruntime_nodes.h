#pragma once

#include <vector>

#include "emulator/analysis/calibrate/logs/log.h"
#include "emulator/analysis/calibrate/logs/onnxruntime_profile.h"

namespace nnemu::calibrate {

// Finds the file's nodes behind each kernel of a profile, which ONNX Runtime may have fused, renamed or
// added. The partitions that a provider compiled are returned as one kernel. Throws OtherModel.
std::vector<KernelTime> find_onnx_nodes(const std::vector<ProfiledKernel>& kernels, const LoggedModel& model);

}  // namespace nnemu::calibrate
