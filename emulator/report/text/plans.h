#pragma once

#include <span>
#include <string>

#include "emulator/report/report.h"

// How a stream was compiled, in plain words.
namespace nnemu {

// "npu (63 operations) > nnapi-reference (SOFTMAX)"
std::string describe_plan(std::span<const StepReport> steps);
// Its time, and what a cache did for it. Empty if it took none.
std::string describe_compiling(const StreamReport& stream);

}  // namespace nnemu
