#pragma once

#include "emulator/analysis/calibrate/calibration.h"

namespace nnemu::calibrate {

// Formats the term's value with four digits and a suitable unit, and sets its cost to exactly what that text
// means.
void set_rounded_cost(FittedTerm& term, double nanoseconds_each);

}  // namespace nnemu::calibrate
