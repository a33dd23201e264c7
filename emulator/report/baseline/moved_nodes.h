#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "emulator/report/report.h"

namespace nnemu {

struct PlanView {
  std::span<const StepReport> steps;
  Framework framework = Framework::kNnapi;
};

// Says how the placement of a model's nodes, or of its NNAPI operations, differs between two plans.
struct MovedNodes {
  std::uint64_t accelerated_before = 0;  // These two count the nodes that are not on the CPU.
  std::uint64_t accelerated_after = 0;
  std::uint64_t left = 0;      // The number that left an accelerator, for the CPU or for another one.
  std::uint64_t left_cpu = 0;  // The number by which the nodes on the CPU became fewer.
  std::string detail;          // Says in words what moved. It is empty if nothing did.
};

// Follows each node by its number if both plans have the same nodes. If the model or the framework changed,
// the numbers mean different things, so it compares how many nodes each device has.
MovedNodes find_moved_nodes(PlanView before, PlanView after);

}  // namespace nnemu
