#pragma once

#include <string>
#include <vector>

#include "emulator/analysis/calibrate/calibration.h"

namespace nnemu::calibrate {

// Returns warnings about problems that the fit's errors do not reveal: rows that are too few, too similar or
// contradictory.
std::vector<std::string> cautions_about(const Calibration& calibration);

}  // namespace nnemu::calibrate
