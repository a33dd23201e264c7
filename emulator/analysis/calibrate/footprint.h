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
  std::map<OperandCode, double> work;  // By the type whose compute rate applies.
  double activation_bytes = 0;
  double constant_bytes = 0;
  double argument_bytes = 0;
  bool estimated = false;  // Some of its sizes, branches or loops are known only when it runs.

  OperandCode main_type() const;  // That of most work.
};

// Asks the latency model that runs use, so that a fit and a run cannot drift apart.
Footprint footprint_of(const Model& model);

using Footprints = std::map<std::string, Footprint>;  // By a measurement's label.

// Loads each model once. Throws InputError.
Footprints footprints_of(const std::vector<Measurement>& rows);
// The main types of the rows that are fitted.
std::set<OperandCode> fitted_types(const std::vector<Measurement>& rows, const Footprints& footprints);
// Signed and unsigned bytes are taken to be equally fast. Any other type is its own twin.
OperandCode twin_of(OperandCode type);

}  // namespace nnemu::calibrate
