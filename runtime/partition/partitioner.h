#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/async/task.h"
#include "runtime/partition/cost_model.h"
#include "runtime/partition/placement.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// What the partitioner records for reports, even if it fails.
struct PartitionRecord {
  std::vector<PlacementDecision> decisions;  // They are indexed by Block::number.
  // The driver failure that left operations on the CPU. It is ok if there was none.
  Status fallback_cause;
};

struct PartitionRequest {
  std::span<Connection* const> devices;
  Preference preference = Preference::kFastSingleAnswer;
  const CostModel* cost_model = nullptr;  // It selects the `fastest` partitioner if it is set.
  const ExpectedAnswer& expected_answer;  // It may be empty.
  // It lists the drivers that would be in `devices` if they had connected.
  std::span<const DriverFailure> unconnected;
  ClientIndex client = ClientIndex::kNobody;
  PartitionRecord& record;
};

// Asks the devices what they support, and returns a plan whose steps have not been prepared yet.
Task<Result<std::shared_ptr<Plan>>> partition(SharedModel model, PartitionRequest request);

// Returns a plan that runs the unmodified model on one device.
std::shared_ptr<Plan> whole_model_on(Connection& device, SharedModel model);

// Returns the single step of the plan that whole_model_on() creates.
Step whole_model_step(Connection& device, SharedModel model);

}  // namespace nnemu
