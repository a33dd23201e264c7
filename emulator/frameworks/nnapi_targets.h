#pragma once

#include <optional>
#include <vector>

#include "emulator/frameworks/delegates.h"
#include "emulator/frameworks/placement.h"
#include "runtime/runtime.h"

namespace nnemu::frameworks {

// The devices for which TFLite's NNAPI delegate or ONNX Runtime's NNAPI provider compiles.
struct NnapiTargets {
  std::vector<Connection*> devices;  // If there are none but `may_use_cpu` is true, NNAPI chooses.
  bool may_use_cpu = false;          // True if nnapi-reference is a target, or NNAPI may choose it.
  // These are the devices' feature levels, or the runtime's if there are no devices.
  FeatureLevel highest = kRuntimeFeatureLevel;
  FeatureLevel lowest = kRuntimeFeatureLevel;
  Status connect_failure;  // It is not ok if a driver that would be a target failed to connect.
  std::optional<PlacementFailure> unknown_accelerator;

  std::vector<DeviceIndex> indices() const;
  // Returns the reason that applies to every node if there is no device to use.
  std::optional<Rejection> lack_of_devices() const;
};

NnapiTargets choose_nnapi_targets(const NnapiDelegate& options, Runtime& runtime);

// Returns the reason for a node that a device might have taken, if it had not failed like this.
Rejection no_answer(const Status& failure);

}  // namespace nnemu::frameworks
