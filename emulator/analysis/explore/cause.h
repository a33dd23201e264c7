#pragma once

#include <string>
#include <vector>

#include "emulator/analysis/explore/shrinker.h"

// Each takes a failure that has only the faults it needs.
namespace nnemu::explore {

// "npu fails while compiling and gpu crashes while executing". It is coarse on purpose: to an application a
// refused support query and a malformed answer to `prepare` are the same mishap. Empty if it needs no fault.
std::string describe_cause(const Failure& failure);

// The parts of the cause without their devices, sorted and each once: "fails while compiling".
std::vector<std::string> mishaps_of(const Failure& failure);

// The same for failures that one fix is likely to mend.
std::string group_of(const Failure& failure);

// Whether it is only an invented hang that left work stuck, or corruption that gave wrong values or made
// a program abort.
bool is_inevitable(const Failure& failure);

}  // namespace nnemu::explore
