#pragma once

#include "runtime/device/properties.h"
#include "runtime/device/request.h"

namespace nnemu {

// The cost of running parts of one model on one device. Steps run one after another, so a plan costs the sum
// of its steps. The unit is arbitrary, but all devices must use the same one.
struct DeviceCosts {
  IndexedVector<OperationIndex, double> operations;  // The cost of an IF or WHILE includes its models.
  double per_step = 0;
  double per_byte = 0;  // It applies to each byte that enters or leaves a step.
};

// Tells the `fastest` partitioner what devices really cost, which Android's runtime has no way to know.
class CostModel {
 public:
  virtual ~CostModel() = default;

  // Returns costs in time, or in energy if the preference is low power.
  virtual DeviceCosts costs(DeviceIndex device, const Model& model, Preference preference) const = 0;
};

}  // namespace nnemu
