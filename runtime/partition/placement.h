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
  bool is_cpu = false;
  std::vector<bool> supported;  // By OperationIndex.
};

// A position in the list of candidates, or kInterpreter.
enum class Place : std::uint32_t { kInterpreter = 0xffffffff };

using Placement = IndexedVector<OperationIndex, Place>;

// Android's rule: each operation goes to the supporter with the lowest claim for the type of its input 0, and
// the CPU wins ties. IF and WHILE that the CPU wins are interpreted. BAD_DATA if an operation has no
// supporter.
Result<Placement> place_by_claims(const Model& model, std::span<const Candidate> candidates,
                                  Preference preference);

// What a device claims that an operation costs. For IF and WHILE that includes their models.
float claimed_cost(const Model& model, const Operation& operation, const Performance& performance,
                   Preference preference);

}  // namespace nnemu
