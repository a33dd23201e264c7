#pragma once

#include "runtime/device/properties.h"
#include "runtime/device/request.h"

namespace nnemu {

// What running parts of one model on one device costs. Steps run one after another, so a plan costs the sum
// of its steps. Any unit will do, as long as all devices use the same.
struct DeviceCosts {
  IndexedVector<OperationIndex, double> operations;  // IF and WHILE include their models.
  double per_step = 0;
  double per_byte = 0;  // That enters or leaves a step.
};

// Tells the `fastest` partitioner what devices really cost, which Android's runtime has no way to know.
class CostModel {
 public:
  virtual ~CostModel() = default;

  // Time, or energy if the preference is low power.
  virtual DeviceCosts costs(DeviceIndex device, const Model& model, Preference preference) const = 0;
};

}  // namespace nnemu
