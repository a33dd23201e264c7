#pragma once

#include <map>
#include <set>
#include <string>

#include "emulator/analysis/calibrate/table/measurements.h"
#include "runtime/model/model.h"

namespace nnemu::calibrate {

// How much of each latency term one execution of a model uses, if a single device runs all of it.
struct Footprint {
  double operations = 0;
  std::map<OperandCode, double> work;  // The arithmetic work, by the type whose compute rate applies.
  double activation_bytes = 0;
  double constant_bytes = 0;
  // The total size of the model's inputs and outputs.
  double argument_bytes = 0;
  bool estimated = false;  // True if some sizes, branches or loops are known only at run time.

  OperandCode main_type() const;  // Returns the type in which most of the work is done.
};

// Measures the model with the same LatencyModel that runs use, so that a fit and a run always agree.
Footprint footprint_of(const Model& model);

using Footprints = std::map<std::string, Footprint>;  // The key is a measurement's label.

// Loads each model once. Throws InputError.
Footprints footprints_of(const std::vector<Measurement>& rows);
// Returns the main types of the rows that are fitted.
std::set<OperandCode> fitted_types(const std::vector<Measurement>& rows, const Footprints& footprints);
// Returns the signed counterpart of an unsigned 8-bit type and vice versa, since both are assumed to be
// equally fast. Any other type is returned unchanged.
OperandCode counterpart_of(OperandCode type);

}  // namespace nnemu::calibrate
