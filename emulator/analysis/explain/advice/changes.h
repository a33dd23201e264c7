#pragma once

#include <optional>
#include <vector>

#include "emulator/analysis/explain/explained_stream.h"

// The candidate changes that `explain` simulates. Each is a Suggestion that so far has only its kind, its
// description and its overrides.
namespace nnemu {

// If the scenario has too many devices to try them all, this returns the most promising ones.
std::optional<DeviceShortlist> shortlist_devices(TrialRunner& runner, const ExplainedStream& explained);

// For a stream that calls a framework, this means the framework's own CPU kernels.
Suggestion use_the_cpu_alone(const ExplainedStream& explained);
// Returns the lists of devices that can run the whole model, the shortest first. If the stream names its
// devices, automatic selection is included.
std::vector<Suggestion> device_lists(const ExplainedStream& explained);

// These three are for a stream that calls a framework. They only ever set its `delegates`.
Suggestion use_delegates(const ExplainedStream& explained, const std::vector<DelegateSpec>& delegates);
// Returns other delegates, orders and NNAPI accelerators, the shortest list first.
std::vector<Suggestion> delegate_lists(const ExplainedStream& explained);
// Returns other values of `max_partitions` and `min_nodes` for each of the stream's delegates.
std::vector<Suggestion> partition_limit_changes(const ExplainedStream& explained);

// Returns, for each device, the added support that would remove each of its main exclusions, and all of them.
std::vector<Suggestion> support_changes(const ExplainedStream& explained);

// Each of these returns nothing if the change cannot make a difference.
std::optional<Suggestion> relax_to_float16(const ExplainedStream& explained);
std::optional<Suggestion> use_burst(const ExplainedStream& explained);
std::optional<Suggestion> use_cache(const ExplainedStream& explained, std::uint64_t executions);
std::optional<Suggestion> use_fastest(const ExplainedStream& explained);

}  // namespace nnemu
