#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "emulator/scenario/scenario.h"

namespace nnemu {

// Something that may have changed the values of an execution.
struct ValueTaint {
  enum class Cause {
    kNumerics,     // The device's arithmetic differs from the reference's.
    kStaleCache,   // The device ran another model, which it found in its cache.
    kFault,        // A `corrupt` fault fired on the step.
    kCopy,         // An argument passed through a copy that may have been corrupted.
    kNotComputed,  // The step was only timed.
  };

  Cause cause = Cause::kNumerics;
  DeviceIndex device{};
  const Model* step = nullptr;  // The model of the affected step. It is null for kCopy.
  FaultIndex fault{};           // For kFault, the fault that fired.
  SharedModel cached_model;     // For kStaleCache, the model that ran instead.
  bool operator==(const ValueTaint&) const = default;
};

// Collects the taints of each execution in progress. Devices and faults add them as they happen. An execution
// with no taint has computed exactly what the reference would.
class ValueTaints {
 public:
  explicit ValueTaints(const Scenario& scenario) : cpu_(static_cast<DeviceIndex>(scenario.devices.size())) {}

  void add(const Origin& origin, ValueTaint taint);

  // Records that the CPU has computed this model for the execution. If it is the whole model, as after a full
  // fallback, the earlier work of other devices has no effect on the result.
  void cpu_computed(const Origin& origin, const Model& model) {
    if (!by_execution_.empty()) note_cpu_model(origin, model);
  }

  // Returns the taints recorded for an execution of this model, and removes them.
  std::vector<ValueTaint> take(const Origin& origin, const Model& whole_model) {
    return by_execution_.empty() ? std::vector<ValueTaint>() : extract(origin, whole_model);
  }

 private:
  struct Entry {
    std::vector<ValueTaint> taints;
    const Model* last_on_cpu = nullptr;
  };

  void note_cpu_model(const Origin& origin, const Model& model);
  std::vector<ValueTaint> extract(const Origin& origin, const Model& whole_model);

  DeviceIndex cpu_;
  std::map<std::pair<ClientIndex, std::uint64_t>, Entry> by_execution_;
};

bool has_taint(std::span<const ValueTaint> taints, ValueTaint::Cause cause);

// Returns true if a fault may corrupt copies. A copy belongs to no execution, so such a fault leaves no
// taint, and callers have to check this instead.
bool copies_may_be_corrupt(const Scenario& scenario);

}  // namespace nnemu
