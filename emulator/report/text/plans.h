#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/report/report.h"

// Describes in words how a stream was compiled.
namespace nnemu {

// Returns the name to show for a step's device. A framework's own CPU kernels run on the same device as
// NNAPI's, but are not nnapi-reference.
std::string_view device_label(std::string_view device, Framework framework);
// Lists each device of a plan once, in the order of its first step. The CPU is called "cpu".
std::vector<std::string> devices_in(std::span<const StepReport> plan);
// Returns "operation" or "node".
std::string_view unit_of(Framework framework);
// Returns the framework's own word for a delegate, which is "provider" for ONNX Runtime.
std::string_view delegate_noun(Framework framework);

// Returns, for example, "npu (63 operations) > nnapi-reference (SOFTMAX)".
// For a framework's stream it returns, for example, "gpu (63 nodes) > cpu (SOFTMAX)".
std::string describe_plan(const StreamReport& stream);
std::string describe_plan(std::span<const StepReport> steps, Framework framework = Framework::kNnapi);
// Says how long compiling took, and what a cache saved. Returns nothing if it took no time.
std::string describe_compiling(const StreamReport& stream);

// Counts the kinds among these positions in `placement.operations`, and puts the most common first.
std::vector<OperationCount> count_kinds(const PlacementReport& placement,
                                        const std::vector<std::size_t>& operations);
// Names the most common kinds, as in "3 CONV_2D, ADD" or "3 CONV_2D and 5 more".
std::string describe_kinds(std::span<const OperationCount> kinds, std::size_t max_kinds = 2);

inline std::string describe_operations(const PlacementReport& placement,
                                       const std::vector<std::size_t>& operations,
                                       std::size_t max_kinds = 2) {
  return describe_kinds(count_kinds(placement, operations), max_kinds);
}

}  // namespace nnemu
