#pragma once

#include "emulator/scenario/scenario.h"
#include "runtime/partition/cost_model.h"

namespace nnemu {

// The scenario's latency and power figures as a cost model: the mean for an idle, awake and cold device.
class ScenarioCosts final : public CostModel {
 public:
  explicit ScenarioCosts(const Scenario& scenario) : scenario_(scenario) {}

  // In nanoseconds, or in nanojoules for low power.
  DeviceCosts costs(DeviceIndex device, const Model& model, Preference preference) const override;

 private:
  const Scenario& scenario_;
};

}  // namespace nnemu
