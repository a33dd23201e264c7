#pragma once

#include "emulator/analysis/calibrate/calibration.h"

namespace nnemu::calibrate {

// Writes the term's value to four digits in a fitting unit, and sets its cost to just what that text means.
void set_rounded_cost(FittedTerm& term, double nanoseconds_each);

}  // namespace nnemu::calibrate
