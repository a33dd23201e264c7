#pragma once

#include <memory>
#include <span>

#include "runtime/async/task.h"
#include "runtime/partition/plan.h"
#include "runtime/runtime.h"

namespace nnemu {

struct PartitionRequest {
  std::span<Connection* const> devices;
  Preference preference = Preference::kFastSingleAnswer;
  const RuntimeOptions& options;
  std::span<const DriverFailure> unconnected;  // Drivers that would be among `devices` if they had connected.
  // Receives the drivers that failed, and the fallback's cause if that left their operations on the CPU.
  CompilationEnded& report;
};

// Asks the devices what they support and makes a plan whose steps are yet to be prepared.
Task<Result<std::shared_ptr<Plan>>> partition(SharedModel model, PartitionRequest request);

// The plan that gives one device the model unchanged.
std::shared_ptr<Plan> whole_model_on(Connection& device, SharedModel model);

// The step of such a plan.
Step whole_model_step(Connection& device, SharedModel model);

}  // namespace nnemu
