#pragma once

#include <span>
#include <string>
#include <vector>

#include "emulator/analysis/calibrate/solver.h"

// Says what is assumed about a device before it is measured. docs/profiles.md explains the assumptions.
namespace nnemu::calibrate {

enum class Unit { kCpu, kGpu, kNpu };
Names<Unit> names_of(Unit);

// Returns how such a unit fuses, pads and overlaps. These are not fitted.
Latency typical_form(Unit unit);
// Returns round costs for a recent phone's unit.
Costs typical_costs(Unit unit);

struct DeviceBelief {
  enum class Basis {
    kTypical,   // `costs` describe the kind of unit, so devices of one kind or runtime learn from each other.
    kProfile,   // `costs` describe this very device, or one much like it.
    kPlainSum,  // `costs` are only a starting point, and all classes have one speed.
  };
  Basis basis = Basis::kTypical;
  Unit unit = Unit::kCpu;
  std::string runtime;
  Costs costs{};
  // For kPlainSum, the precisions that were measured. Any other has the speed of the first of these.
  std::vector<ModelPrecision> precisions;
};

Prior make_prior(std::span<const DeviceBelief> devices);

}  // namespace nnemu::calibrate
