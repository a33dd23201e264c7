#pragma once

#include <span>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/device/properties.h"
#include "runtime/device/request.h"

namespace nnemu {

// A device that a model may be placed on, with what it said about that model.
struct Candidate {
  DeviceIndex device{};
  const Performance* performance = nullptr;
  FeatureLevel level = kRuntimeFeatureLevel;
  bool is_cpu = false;
  std::vector<bool> supported;  // By OperationIndex.
};

// A position in the list of candidates, or kInterpreter.
enum class Place : std::uint32_t { kInterpreter = 0xffffffff };

using Placement = IndexedVector<OperationIndex, Place>;

// Android's rule: each operation goes to the supporter with the lowest claim for the type of its input 0, and
// the CPU wins ties. BAD_DATA if an operation has no supporter.
Result<Placement> place_by_reported_performance(const Model& model, std::span<const Candidate> candidates,
                                                Preference preference);

// True for an IF or WHILE with an unknown size on its edge. It runs on the CPU whole.
bool runs_only_on_the_cpu(const Model& model, const Operation& operation);

// Hands every other IF and WHILE that is placed on the CPU to the interpreter.
void interpret_control_flow(const Model& model, std::span<const Candidate> candidates, Placement& placement);

// What a device claims that an operation costs. For IF and WHILE that includes their models.
float reported_cost(const Model& model, const Operation& operation, const Performance& performance,
                    Preference preference);

}  // namespace nnemu
