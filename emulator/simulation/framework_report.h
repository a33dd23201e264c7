#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "emulator/frameworks/placement.h"
#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

// Describes a framework's placement as plain data, for simulated frameworks and for the plug-ins of real
// ones.
namespace nnemu {

// A graph whose entry subgraph a framework has placed and compiled.
struct FrameworkCompilation {
  const source::Graph& graph;
  const frameworks::SubgraphPlacement& placement;
  std::span<const std::string> delegates;  // Their names, by DelegateIndex.
  // There is one for each partition. It is null if the partition has nothing to run, or runs outside nnemu.
  std::span<const Plan* const> plans;
  bool relaxed = false;  // The application allows float32 to be computed as float16.
};

// Returns how many entries of CompilationEnded::steps a partition has. `plan` may be null.
inline std::uint32_t reported_step_count(const Plan* plan) { return plan != nullptr ? plan->step_count : 1; }

// Fills in the event's steps, partitions and CPU nodes, and its placement if a reader of `events` wants that.
// The event's other fields must be set.
void describe_partitions(CompilationEnded& event, const EventStream& events, const Scenario& scenario,
                         const FrameworkCompilation& compilation);

}  // namespace nnemu
