#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/device/properties.h"
#include "runtime/device/request.h"

namespace nnemu {

// A device that a model may be placed on, and the operations of that model which it supports.
struct Candidate {
  DeviceIndex device{};
  const Performance* performance = nullptr;
  FeatureLevel level = kRuntimeFeatureLevel;
  bool is_cpu = false;
  std::vector<bool> supported;  // It is indexed by OperationIndex.
};

// A driver that was offered no work, because it failed to connect or to say what it supports.
struct DriverFailure {
  DeviceIndex device{};
  Status cause;
};

// What the partitioner went by when it placed one model. Keeping it costs nothing for each operation, and it
// can say later why an operation did not go to a device.
struct PlacementDecision {
  // In order: the device was not a candidate, its driver failed, it does not support the operation,
  // runs_only_on_the_cpu() holds, or it was passed over by the `fastest` partitioner or by Android's.
  enum class Obstacle { kNotListed, kNoAnswer, kUnsupported, kUnknownSize, kCost, kReportedPerformance };

  // Returns why the operation did not go to the device. Call it only for an operation that was placed
  // elsewhere.
  Obstacle obstacle(DeviceIndex device, const Model& model, OperationIndex index) const;
  // These two return null if the device is not in the list.
  const Candidate* find_candidate(DeviceIndex device) const;
  const DriverFailure* find_failure(DeviceIndex device) const;

  std::vector<Candidate> candidates;
  std::vector<DriverFailure> failures;
  Preference preference = Preference::kFastSingleAnswer;
  bool by_cost = false;  // The `fastest` partitioner decided, and not Android's.
};

// Returns what a driver would have reported about a model if it had not failed.
using ExpectedAnswer = std::function<Candidate(DeviceIndex, const Model&)>;

// Says where an operation runs: an index into the list of candidates, or kInterpreter.
enum class Place : std::uint32_t { kInterpreter = 0xffffffff };

using Placement = IndexedVector<OperationIndex, Place>;

// Places operations as Android does. Each goes to the supporting device that reports the best performance for
// the type of its input 0, and the CPU wins ties. Returns BAD_DATA if no device supports an operation.
Result<Placement> place_by_reported_performance(const Model& model, std::span<const Candidate> candidates,
                                                Preference preference);

// Returns true for an IF or WHILE that has an input or output of unknown size. It runs entirely on the CPU.
bool runs_only_on_the_cpu(const Model& model, const Operation& operation);

// Moves each IF and WHILE that is placed on the CPU to the interpreter, unless runs_only_on_the_cpu() holds.
void interpret_control_flow(const Model& model, std::span<const Candidate> candidates, Placement& placement);

// Returns an operation's cost according to a device's reported performance. IF and WHILE include their
// models.
float reported_cost(const Model& model, const Operation& operation, const Performance& performance,
                    Preference preference);

}  // namespace nnemu
