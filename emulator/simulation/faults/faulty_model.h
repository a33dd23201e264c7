#pragma once

#include <memory>

#include "emulator/simulation/faults/injector.h"

namespace nnemu {

// Wraps a prepared model, or a reusable execution of one, and injects faults into its executions and fences.
class FaultyModel final : public PreparedModel {
 public:
  FaultyModel(std::shared_ptr<Injector> injector, FaultSchedule& schedule, const PrepareRequest& request,
              std::shared_ptr<PreparedModel> inner);

  const std::shared_ptr<PreparedModel>& inner() const { return inner_; }
  const SharedModel& model() const;

  DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) override;
  DriverStatus execute_fenced(const FencedRequest& request, Reply<Answer<FencedLaunch>> reply) override;
  Answer<std::shared_ptr<DeviceBurst>> create_burst() override;
  Answer<std::shared_ptr<PreparedModel>> create_reusable(const ExecuteRequest& request) override;

 private:
  class Step;
  class FaultyBurst;

  FaultyModel(std::shared_ptr<Step> step, std::shared_ptr<PreparedModel> inner);

  std::shared_ptr<Step> step_;
  std::shared_ptr<PreparedModel> inner_;
};

}  // namespace nnemu
