#pragma once

#include <span>
#include <string>
#include <vector>

#include "emulator/report/report.h"

// How a stream was compiled, in plain words.
namespace nnemu {

// "npu (63 operations) > nnapi-reference (SOFTMAX)"
std::string describe_plan(std::span<const StepReport> steps);
// Its time, and what a cache did for it. Empty if it took none.
std::string describe_compiling(const StreamReport& stream);

// Names the most common kinds among these positions in `placement.operations`, as in "3 CONV_2D, ADD".
std::string describe_operations(const PlacementReport& placement, const std::vector<std::size_t>& operations,
                                std::size_t max_kinds = 2);

}  // namespace nnemu
