#pragma once

#include <optional>
#include <vector>

#include "emulator/analysis/calibrate/logs/log.h"
#include "emulator/analysis/calibrate/logs/text_log.h"

namespace nnemu::calibrate {

// Finds the nodes behind each row of benchmark_model's per-operator profile. Each partition of an accelerator
// is one kernel. `reported` is what the delegate's own lines say. Throws OtherModel.
std::vector<KernelTime> find_tflite_nodes(const std::vector<OperatorRow>& rows, const source::Subgraph& graph,
                                          const std::optional<Delegation>& reported);

}  // namespace nnemu::calibrate
